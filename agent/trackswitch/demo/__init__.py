"""`trackswitch demo`: simulated cameras through the real daemon, shown in the terminal and on the dashboard."""
