"""Scripts that remake the docs' figures. From the repository's root: PYTHONPATH=tests python -m benchmarks.NAME"""
