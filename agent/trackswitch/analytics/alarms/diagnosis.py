"""What is wrong with one sample, beside one learnt view."""

from collections.abc import Collection

import numpy as np

from trackswitch.analytics.alarms.sample import Sample, WatchedArea
from trackswitch.analytics.alarms.view import Similarity, View
from trackswitch.config.alarms import AlarmName

Verdicts = dict[AlarmName, str | None]
"""A sentence for each fault found and None for each ruled out. An alarm that cannot be judged is left out."""

GREY = 0.015
"""For `Sample.colour`."""
SLACK = 1.25
"""An active alarm needs a sample that is better by this factor before it lets go."""
BLACK, DIM = 14, 55
"""For `Sample.level`."""
PLAIN = 60
"""For `Sample.spread`."""
ABOVE_CHANCE = 0.12
"""For `Similarity.trace`."""
RELIT = 0.3
"""For `Similarity.outline`: above this it is the same view in another light."""
SHARP, MIN_SHARP = 60, 0.35
"""For `Sample.detail` above the noise, and the share of an open view that has as much."""

COVERED = "The lens appears to be covered. Clear or clean it."
PART_COVERED = "Much of the view is hidden. Remove whatever is in front of the lens."
ACCEPT = "trackswitch accept CAMERA"
MOVED = f"The camera was moved or something blocks it. Restore its view, or run `{ACCEPT}` on its box to keep this one."
BLACKED_OUT = "The picture is black. Check the lighting and the infrared lamp, and whether the lens is covered."
DARK = "The picture is much darker than normal. Check the lighting and the infrared lamp."
BRIGHT = "Much of the picture is burnt out. Look for a light aimed at the camera, or correct its exposure."
BLURRY = "The picture is much less sharp than normal. Clean the lens or refocus it."
DAMAGED = "The stream is damaged at the moment. Try again."
NOISY = "The picture is much noisier than normal. Check the lighting, the camera's gain and its cable."


def diagnose(sample: Sample, view: View, similarity: Similarity, active: Collection[AlarmName]) -> Verdicts:
    """The fault that best explains the sample. Each hides those after it: a black picture is not also blurred."""

    def slack(name: AlarmName) -> float:
        return SLACK if name in active else 1.0

    changed = _changed(view, similarity, slack("GlobalSceneChange"))
    same_layout = changed and similarity.layout() - similarity.blank / 2 > 0.55
    noisy = _noisy(sample, view, similarity, slack("ImageTooNoisy"))
    verdicts: Verdicts = {"ImageTooDark": None, "ImageTooBright": None}
    if not noisy:
        verdicts["ImageTooNoisy"] = None
    if _dark(sample, view, slack("ImageTooDark")):
        verdicts["ImageTooDark"] = DARK if sample.level > BLACK else BLACKED_OUT
        # A light that failed would leave the scene faintly visible at this level.
        covered = changed and sample.level > BLACK and not same_layout and similarity.trace < ABOVE_CHANCE
        return verdicts | {"GlobalSceneChange": COVERED} if covered else verdicts
    if _bright(sample, view, similarity, changed, slack("ImageTooBright")):
        return verdicts | {"ImageTooBright": BRIGHT}
    blurry = not noisy and _blurry(sample, view, similarity, slack("ImageTooBlurry"))
    shows_through = same_layout or (similarity.trace > ABOVE_CHANCE and similarity.blank < 0.15)
    if changed and not ((blurry or noisy) and shows_through):
        cause = MOVED if similarity.blank < 0.3 else COVERED if similarity.kept < 0.15 else PART_COVERED
        return verdicts | {"GlobalSceneChange": cause}
    return verdicts | {
        "GlobalSceneChange": None,
        "ImageTooBlurry": BLURRY if blurry else None,
        "ImageTooNoisy": NOISY if noisy else None,
    }


def _faint(view: View) -> bool:
    """At the end of dusk a plain scene has too little left in it to say that it has changed."""
    return view.spread < 25 and view.level < 1.3 * DIM


def _changed(view: View, similarity: Similarity, slack: float) -> bool:
    """Less need be lost when nothing has taken its place: a bus has detail of its own, and a cover has none."""
    lost = similarity.kept - 0.4 * similarity.blank < 0.19 * slack or similarity.blank * slack > 0.5
    hidden_by_something_sharp = (
        similarity.trace > 0.25 and similarity.sharpness > 0.7 and similarity.blank * slack < 0.45
    )
    return lost and not (_faint(view) or hidden_by_something_sharp) and similarity.outline() < RELIT * slack


def _dark(sample: Sample, view: View, slack: float) -> bool:
    """A sudden fall to below anything seen before, or black however slowly it came."""
    sudden = min(DIM, 0.33 * view.level, 0.8 * view.dimmest)
    return sample.level < sudden * slack or (_black(sample, slack) and sample.level < 0.7 * view.first_level * slack)


def _black(sample: Sample, slack: float = 1.0) -> bool:
    """A night view in which a lamp lights only a small part is not."""
    return sample.level < BLACK * slack and sample.spread < 2 * BLACK * slack


def _bright(sample: Sample, view: View, similarity: Similarity, changed: bool, slack: float) -> bool:
    burnt = (sample.white - view.white) * slack
    if changed:  # glare leaves nothing to see, where a turn towards the sky leaves plenty
        return burnt > (0.1 if similarity.blank > 0.15 else 0.35)
    return burnt > 0.18 or (sample.median > 205 and (sample.median - view.median) * slack > 60)


def _blurry(sample: Sample, view: View, similarity: Similarity, slack: float) -> bool:
    """The full-size measure sees slight blur, but it also rises when a codec flattens a dim or hidden picture."""
    slight = (sample.blur - view.blur) * slack > 0.15 and similarity.kept > 0.4 and sample.spread > 90
    unchanged = similarity.kept > 0.7 and sample.spread > max(0.85 * view.spread, 90)
    limit = 0.7 if slight else 0.55 if unchanged else 0.42 if similarity.kept > 0.4 else 0.3
    return not _faint(view) and similarity.sharpness < min(limit * slack, 0.72)


def _noisy(sample: Sample, view: View, similarity: Similarity, slack: float) -> bool:
    """The measures are of the whole frame, so they alone cannot tell whether the noise is under a mask."""
    measured = sample.noise * slack > max(3 * view.noise, 7) or (sample.speckle - view.speckle) * slack > 0.02
    return measured and similarity.grainier


def blind(sample: Sample) -> Verdicts:
    """With no baseline yet, only a picture that shows nothing at all can be judged. It is not learnt."""
    if _black(sample):
        return {"ImageTooDark": BLACKED_OUT}
    if sample.white > 0.85:
        return {"ImageTooBright": BRIGHT}
    return {"GlobalSceneChange": COVERED} if sample.edges.max() < 0.4 else {}


def unfit(sample: Sample, area: WatchedArea, changed: bool) -> str | None:
    """Why an operator may not accept it. A view that has `changed` is a cover unless enough of it is sharp."""
    if sample.suspect:
        return DAMAGED
    sharp = area.blocks[sample.detail > (sample.floor + SHARP) * area.blocks].sum()
    if changed and not _black(sample) and sharp < MIN_SHARP * area.blocks.sum():
        return COVERED
    return next(iter(blind(sample).values()), None)


def grey(picture: Sample | View) -> bool:
    return picture.colour < GREY


def passing(sample: Sample, previous: Sample, view: View, similarity: Similarity) -> bool:
    """Something sharp is crossing a bare scene, such as asphalt, whose few faint edges it easily drowns."""
    return view.spread < PLAIN and similarity.sharpness > 0.7 and np.abs(sample.shade - previous.shade).mean() > 5


def switched(sample: Sample, view: View, similarity: Similarity) -> bool:
    """Colour came or went, and the scene can still be made out, though infrared lights it very differently."""
    low, high = sorted((sample.colour, view.colour))
    if low > GREY or high < max(2 * GREY, 4 * low):
        return False
    visible = sample.spread > 40 and sample.white < view.white + 0.35
    # An infrared lamp may leave much of the scene black or noisy, but daylight does not.
    plausible = grey(sample) or (similarity.blank < 0.3 and not _noisy(sample, view, similarity, 1.0))
    return visible and plausible and similarity.outline() > (0.1 if view.spread < PLAIN else 0.2)
