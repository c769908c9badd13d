"""ZeroMQ: the sockets, their security, and the thread that sends."""
