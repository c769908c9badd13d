"""Tracking a recording. Nothing is dropped, and every run gives the same output."""
