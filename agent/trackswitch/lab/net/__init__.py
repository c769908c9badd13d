"""Training of the `net` detector: `python -m trackswitch.lab.net`. Only this package uses PyTorch."""
