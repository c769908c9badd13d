# For training the net, and for nothing else. PyPI's PyTorch would bring gigabytes of CUDA.
#   micromamba create -n trackswitch-net -f agent/trackswitch/lab/net/environment.yml
#   micromamba run -n trackswitch-net pip install -e . onnx
name: trackswitch-net
channels: [conda-forge]
dependencies:
  - python=3.14
  - pytorch-cpu>=2.10
  - torchvision
  - scipy
  - timm
  - transformers
  - pip
