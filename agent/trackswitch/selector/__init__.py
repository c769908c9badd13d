"""Predicting each tracker's F-measure without running them all, and switching to the best."""
