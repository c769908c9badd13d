"""How one camera is tracked."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Fraction = Annotated[float, Meta(ge=0, le=1)]


class Tracking(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    tracker: str = "auto"
    """`auto`, or one member of the bank, such as `net`, `net+detector` or `cc`."""
    profile: Literal["default", "paper"] = "default"
    """`paper` is the published method: three blob trackers, three measures and no conditioning."""
    selector: str | None = None
    """A folder that `trackswitch train` wrote, in place of the shipped selector."""
    detector: str | None = None
    """A general detector: `yolox-nano`, `yolox-tiny`, `yolox-s`, `hf://OWNER/REPOSITORY/FILE`, or an ONNX file."""
    detector_names: tuple[str, ...] = ()
    """The detector's class names in order, where the file does not hold them and they are not COCO's."""
    net: str | None = None
    """A net that you trained, in place of the shipped one."""
    provider: str = "CPUExecutionProvider"
    """The onnxruntime provider for the net and the detector."""
    classes: tuple[str, ...] = ()
    """Report only these labels. Empty means all, but of COCO's classes only people and vehicles."""
    min_size: Fraction = 0.0
    """The least object to report: its longer side, as a fraction of the picture's height."""
    max_size: Annotated[float, Meta(gt=0)] = 10.0
    """The greatest object to report, measured likewise."""
    min_score: Fraction = 0.0
    """Report a track only once its score has reached this."""
    min_age_s: Annotated[float, Meta(ge=0, le=60)] = 0.0
    """Report a track only once it is this old."""
    working_width: Annotated[int, Meta(ge=128, le=1920)] | None = None
    """The width at which tracking runs. Unset, the picture is scaled to the area of 384x288."""
    window: Annotated[int, Meta(ge=1, le=10_000)] = 80
    """Frames over which predictions are averaged."""
    margin: Fraction = 0.05
    """How far a challenger's predicted F must lead before a switch."""
    dwell_s: Annotated[float, Meta(ge=0, le=3600)] = 3.0
    """The least time between two switches."""
