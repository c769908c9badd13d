"""Whether a camera's trackers need a model that is not on the box."""

from trackswitch.config.tracking import Tracking
from trackswitch.tracking.registry import MEMBERS
from trackswitch_models.catalogue import Published, published
from trackswitch_models.download import cached


def missing_model(settings: Tracking) -> Published | None:
    """The model that these settings would have to fetch."""
    member = MEMBERS.get(settings.tracker)
    uses_it = "detector" in member.needs if member else settings.tracker == "auto"
    model = published(settings.detector) if uses_it and settings.profile != "paper" else None
    return model if model and not cached(model) else None
