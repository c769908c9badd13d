"""Degraded video: `images` changes one picture, `codec` passes a stream through H.264, `versions` does a sequence."""
