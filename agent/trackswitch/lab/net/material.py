"""Everything that samples are made from, prepared once."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TypeVar

import numpy as np

from trackswitch.lab.net import clutter
from trackswitch.lab.net.cutouts import Cutout, Family, cut_from, draw, graft, weather
from trackswitch.lab.net.footage import Clip, load_clip, sources
from trackswitch.lab.net.photos import load_photos
from trackswitch.store.files import replacing

T = TypeVar("T")
DRAWN: dict[Family, int] = {"upright": 3000, "overhead": 800, "vehicle": 1500}
GRAFT_EVERY = 5
COUNTS = {"collages": 250, "simulated": 120, "nights": 60, "props": 600}


def _cached[T](path: Path, make: Callable[[], T]) -> T:
    """Kept in the work folder, so that a resumed run starts at once."""
    if not path.exists():
        with replacing(path) as draft, draft.open("wb") as file:
            pickle.dump(make(), file, pickle.HIGHEST_PROTOCOL)
    with path.open("rb") as file:
        return pickle.load(file)


def _prepare(source: tuple[str, Path, Path], work: Path) -> tuple[Clip, list[Cutout]]:
    return _cached(work / f"clip-{source[0]}.pickle", lambda: (clip := load_clip(*source), cut_from(clip)))


class Material:
    """Nothing of the views in `held_out` is used, not even as scenery. Their clips are in `unseen`."""

    def __init__(self, footage: Path, work: Path, held_out: Collection[str] = (), photos: Path | None = None) -> None:
        rng = np.random.default_rng
        every_photo = _cached(work / "photos.pickle", lambda: load_photos(photos)) if photos else []
        self.photos = [photo for photo in every_photo if not photo.unseen]
        self.unseen_photos = [photo for photo in every_photo if photo.unseen]
        prepared = [_prepare(source, work) for source in sources(footage, work / "labels")]
        clips, cut = [clip for clip, _ in prepared], {clip.name: cutouts for clip, cutouts in prepared}
        self.clips = [clip for clip in clips if clip.view not in held_out]
        self.unseen = [clip for clip in clips if clip.view in held_out]
        self.drawn = _cached(
            work / "drawn.pickle",
            lambda: {family: [draw(family, rng([count, i])) for i in range(count)] for family, count in DRAWN.items()},
        )
        self.real: dict[Family, list[list[Cutout]]] = {}
        """Grouped by view."""
        for family in DRAWN:
            groups: defaultdict[str, list[Cutout]] = defaultdict(list)
            for clip in self.clips:
                groups[clip.view] += [cutout for cutout in cut[clip.name] if cutout.family == family]
            self.real[family] = [group for group in groups.values() if group]
        views = list({clip.view: clip.empty for clip in self.clips}.values())
        self.scenery = _cached(
            work / f"scenery-{'-'.join(sorted(held_out)) or 'all'}.pickle",
            lambda: [clutter.collage(views, rng([1, i])) for i in range(COUNTS["collages"])],
        )
        self.scenery += _cached(
            work / "simulated.pickle", lambda: [clutter.simulated(rng([2, i])) for i in range(COUNTS["simulated"])]
        )
        self.nights = _cached(
            work / "nights.pickle",
            lambda: [triple for i in range(COUNTS["nights"]) for triple in clutter.bad_night(rng([6, i]))],
        )
        self.props = [clutter.prop(rng([3, i])) for i in range(COUNTS["props"])]
        self.props += [clutter.lump(image, rng([4, i])) for i, image in enumerate(self.scenery * 2)]
        self.props = [pixels for pixels in self.props if pixels.size]
        self._vary(rng(5))

    def _vary(self, rng: np.random.Generator) -> None:
        """Narrow the gap between drawn and real."""

        def one_of(items: list[T]) -> T:
            return items[rng.integers(len(items))]

        for drawn in self.drawn.values():
            drawn[::2] = [weather(cutout, one_of(self.scenery), rng) for cutout in drawn[::2]]
        if people := [group for group in self.real["upright"] if np.median([len(c.pixels) for c in group]) > 48]:
            grafts = [graft(one_of(one_of(people)), legs, rng) for legs in self.drawn["upright"][::GRAFT_EVERY]]
            self.real["upright"].append(grafts)
