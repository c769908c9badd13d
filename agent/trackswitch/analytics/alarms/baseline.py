"""All that is learnt about a camera, and kept across restarts."""

from dataclasses import dataclass, field

from trackswitch.analytics.alarms.view import View


@dataclass(slots=True, eq=False)
class Baseline:
    views: list[View] = field(default_factory=list)
    """The present appearance first, then earlier ones, such as the night's."""
    refresh_s: float = 0.0
    """The longest that the healthy camera goes without a new picture."""
