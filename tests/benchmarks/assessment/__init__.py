"""Judging `auto`: against each fixed tracker and the perfect choice, and its predictions against the truth."""
