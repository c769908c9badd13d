"""Simulated camera faults, and the sweep that tries the health alarms on them."""
