"""The state folder: the history, what each camera has learnt and counted, and the daemon's control socket."""
