"""Where frames come from: recordings, read whole, and live cameras, read until they fail."""
