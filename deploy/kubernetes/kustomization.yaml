# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: trackswitch
resources: [namespace.yaml, daemonset.yaml]
images:
  - name: trackswitch
    newName: registry.example/trackswitch
    newTag: 0.1.0
# One config a box, named after its node. A change rolls through the fleet.
configMapGenerator:
  - name: boxes
    files: [gatehouse.toml]
