"""Timing the product beside its peers, in CPU time."""
