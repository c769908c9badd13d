"""Whether a camera's picture can be trusted, compared with its own baseline."""
