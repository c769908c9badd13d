"""Resolving a camera's settings into the trackers and the predictor that it will use."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from trackswitch.bank.members import MEMBERS
from trackswitch.errors import TrackswitchError
from trackswitch.selector.predictors import PaperPredictor, Predictor
from trackswitch.settings import Tracking
from trackswitch_models.card import SHIPPED, read_card
from trackswitch_models.paper import PaperModel

MEASURING_PERIOD_S = 0.2


@dataclass(frozen=True)
class Plan:
    predictor: Predictor
    first: str
    choices: dict[str, int]
    """The trackers that `auto` may switch to, with their costs. Empty for a fixed tracker."""
    least_f: float
    conditioned: bool
    period_s: float
    models: dict[str, str]


def make_plan(settings: Tracking, predictor: Predictor | None = None) -> Plan:
    try:
        msgspec.convert(msgspec.to_builtins(settings), Tracking)  # a constructor checks nothing
    except (msgspec.ValidationError, TypeError) as error:
        raise TrackswitchError(f"bad tracking setting: {error}") from None
    if settings.tracker not in ("auto", *MEMBERS):
        raise TrackswitchError(f"there is no tracker {settings.tracker!r}: choose auto, {', '.join(MEMBERS)}")
    profile, names, models = settings.profile, list(MEMBERS), {}
    if predictor is None:
        folder = Path(settings.selector) if settings.selector else SHIPPED / "paper"
        card = read_card(folder)
        names, models = card.trackers, {"selector": card.digest}
        predictor = PaperPredictor(PaperModel(folder, card))
    paper = profile == "paper"
    auto = settings.tracker == "auto"
    return Plan(
        predictor=predictor,
        first=names[0] if auto else settings.tracker,
        choices=dict.fromkeys(names, 0) if auto else {},
        least_f=0.0,
        conditioned=not paper,
        period_s=0.0 if paper else MEASURING_PERIOD_S,
        models=models,
    )
