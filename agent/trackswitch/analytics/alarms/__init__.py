"""Whether a camera's picture can be trusted, judged against what is normal for that camera."""
