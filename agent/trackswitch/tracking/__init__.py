"""Tracks, and the trackers that carry them from one set of detections to the next."""
