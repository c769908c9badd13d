"""The state folder: what each camera has learnt and counted, and the daemon's control socket."""
