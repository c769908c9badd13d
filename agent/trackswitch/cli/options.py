"""Options that several commands share."""

import math
from dataclasses import asdict, dataclass
from typing import Annotated, Literal

import msgspec
from cyclopts import Parameter

from trackswitch.config.tracking import Tracking


def _check_cores(_: type, cores: float | None) -> None:
    if cores is not None and not 0 < cores < math.inf:
        raise ValueError("Give a number of cores above 0, such as 1.5.")


Cores = Annotated[float | None, Parameter(validator=_check_cores)]


@Parameter(name="*", group="Tracking")
@dataclass(frozen=True, kw_only=True)
class TrackingOptions:
    tracker: str | None = None
    """auto (the default), net, net-coarse, net-fine, cc, ms or pf. With a detector, also detector, net+detector,
    net-coarse+detector, net-fine+detector or net+detector-slow."""
    profile: Literal["default", "paper"] | None = None
    """paper is the published method: three blob trackers chosen by three measures."""
    selector: str | None = None
    """A folder that `trackswitch train` wrote."""
    detector: str | None = None
    """yolox-nano, yolox-tiny, yolox-s or hf://OWNER/REPOSITORY/FILE, each fetched once, or an ONNX file."""

    def over(self, settings: Tracking) -> Tracking:
        """`settings` with the options that were given."""
        return msgspec.structs.replace(settings, **{k: v for k, v in asdict(self).items() if v is not None})
