"""Detectors, which propose boxes: foreground blobs, the net, a user's model, and their fusion."""
