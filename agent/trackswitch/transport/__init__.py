"""ZeroMQ: endpoints, their keys, and the thread that sends."""
