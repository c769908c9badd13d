"""A web page over what daemons publish. It only subscribes, so it can do nothing to a camera."""
