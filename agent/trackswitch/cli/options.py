"""Options that several commands share."""

from dataclasses import asdict, dataclass
from typing import Literal

import msgspec
from cyclopts import Parameter

from trackswitch.config.tracking import Tracking


@Parameter(name="*", group="Tracking")
@dataclass(frozen=True, kw_only=True)
class TrackingOptions:
    tracker: str | None = None
    """auto (the default), cc, ms, pf, net or detector."""
    profile: Literal["default", "paper"] | None = None
    """paper is the published method: three blob trackers chosen by three measures."""
    selector: str | None = None
    """A folder that `trackswitch train` wrote."""
    detector: str | None = None
    """yolox-nano, yolox-tiny, yolox-s or hf://OWNER/REPOSITORY/FILE, each fetched once, or an ONNX file."""

    def over(self, settings: Tracking) -> Tracking:
        """`settings` with the options that were given."""
        return msgspec.structs.replace(settings, **{k: v for k, v in asdict(self).items() if v is not None})
