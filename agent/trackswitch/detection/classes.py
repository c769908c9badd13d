"""Matching the classes that a user names to the labels that a camera reports. Letter case does not matter."""

import difflib
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from trackswitch.errors import TrackswitchError
from trackswitch_models import coco

SYNONYMS = {
    **dict.fromkeys(("people", "pedestrian", "human", "man", "men", "woman", "women", "child"), "person"),
    **dict.fromkeys((*coco.VEHICLES, "van", "lorry", "motorbike", "automobile"), "vehicle"),
}
"""Only for the hint in a refusal. Someone who asks for cars is not given buses without a word."""


def folded(names: Iterable[str]) -> frozenset[str]:
    return frozenset(name.casefold() for name in names)


def matching(labels: Iterable[str], classes: Iterable[str]) -> frozenset[str]:
    wanted = folded(classes)
    return frozenset(label for label in labels if label.casefold() in wanted)


@dataclass(frozen=True)
class Labels:
    reported: frozenset[str]
    """What the camera's tracks can have."""
    known: frozenset[str]
    """Those, and what they could have if the camera's `classes` asked for it."""

    def resolve(self, classes: Collection[str], where: str) -> tuple[str, ...]:
        """`classes` as the tracks spell them. Raises for one that no track can have."""
        for name in classes:
            if not matching(self.reported, [name]):
                raise TrackswitchError(f"{where} has {name!r}, {self._fault(name)}")
        return tuple(sorted(matching(self.reported, classes)))

    def _fault(self, name: str) -> str:
        meanings = {word: label for word, label in SYNONYMS.items() if label in self.reported}
        meanings |= {label.casefold(): label for label in self.reported}
        close = difflib.get_close_matches(name[:100].casefold(), meanings, n=1)
        hint = f"did you mean {meanings[close[0]]!r}?" if close else f"use one of {', '.join(sorted(self.reported))}"
        if matching(self.known, [name]):
            return f"which is reported only if the camera's own `classes` name it: add it there, or {hint}"
        return f"which this camera's trackers cannot report: {hint}"
