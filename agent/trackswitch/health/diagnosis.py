"""What is wrong with one look, beside one learnt view."""

from collections.abc import Collection

import numpy as np

from trackswitch.health.look import Look, Sight
from trackswitch.health.settings import AlarmName
from trackswitch.health.view import Likeness, View

Verdicts = dict[AlarmName, str | None]
"""A sentence for each fault found and None for each ruled out. An alarm that cannot be judged is left out."""

GREY = 0.015
"""For `Look.colour`."""
SLACK = 1.25
"""An active alarm needs a look that is better by this factor before it lets go."""
BLACK, DIM = 14, 55
"""For `Look.level`."""
PLAIN = 60
"""For `Look.spread`."""
ABOVE_CHANCE = 0.12
"""For `Likeness.trace`."""
RELIT = 0.3
"""For `Likeness.outline`: above this it is the same view in another light."""
SHARP, MIN_SHARP = 60, 0.35
"""For `Look.detail` above the noise, and the share of an open view that has as much."""

COVERED = "The lens appears to be covered. Clear or clean it."
PART_COVERED = "Much of the view is hidden. Remove whatever is in front of the lens."
MOVED = "The camera was moved or something blocks it. Restore its view, or run `trackswitch accept` to keep this one."
BLACKED_OUT = "The picture is black. Check the lighting and the infrared lamp, and whether the lens is covered."
DARK = "The picture is much darker than normal. Check the lighting and the infrared lamp."
BRIGHT = "Much of the picture is burnt out. Look for a light aimed at the camera, or correct its exposure."
BLURRY = "The picture is much less sharp than normal. Clean the lens or refocus it."
DAMAGED = "The stream is damaged at the moment. Try again."
NOISY = "The picture is much noisier than normal. Check the lighting, the camera's gain and its cable."


def diagnose(look: Look, view: View, likeness: Likeness, active: Collection[AlarmName]) -> Verdicts:
    """The fault that best explains the look. Each hides those after it: a black picture is not also blurred."""

    def slack(name: AlarmName) -> float:
        return SLACK if name in active else 1.0

    changed = _changed(view, likeness, slack("GlobalSceneChange"))
    same_layout = changed and likeness.layout() - likeness.blank / 2 > 0.55
    noisy = _noisy(look, view, likeness, slack("ImageTooNoisy"))
    verdicts: Verdicts = {"ImageTooDark": None, "ImageTooBright": None}
    if not noisy:
        verdicts["ImageTooNoisy"] = None
    if _dark(look, view, slack("ImageTooDark")):
        verdicts["ImageTooDark"] = DARK if look.level > BLACK else BLACKED_OUT
        # A light that failed would leave the scene faintly visible at this level.
        covered = changed and look.level > BLACK and not same_layout and likeness.trace < ABOVE_CHANCE
        return verdicts | {"GlobalSceneChange": COVERED} if covered else verdicts
    if _bright(look, view, likeness, changed, slack("ImageTooBright")):
        return verdicts | {"ImageTooBright": BRIGHT}
    blurry = not noisy and _blurry(look, view, likeness, slack("ImageTooBlurry"))
    shows_through = same_layout or (likeness.trace > ABOVE_CHANCE and likeness.blank < 0.15)
    if changed and not ((blurry or noisy) and shows_through):
        cause = MOVED if likeness.blank < 0.3 else COVERED if likeness.kept < 0.15 else PART_COVERED
        return verdicts | {"GlobalSceneChange": cause}
    return verdicts | {
        "GlobalSceneChange": None,
        "ImageTooBlurry": BLURRY if blurry else None,
        "ImageTooNoisy": NOISY if noisy else None,
    }


def _faint(view: View) -> bool:
    """At the end of dusk a plain scene has too little left in it to say that it has changed."""
    return view.spread < 25 and view.level < 1.3 * DIM


def _changed(view: View, likeness: Likeness, slack: float) -> bool:
    """Less need be lost when nothing has taken its place: a bus has detail of its own, and a cover has none."""
    lost = likeness.kept - 0.4 * likeness.blank < 0.19 * slack or likeness.blank * slack > 0.5
    hidden_by_something_sharp = likeness.trace > 0.25 and likeness.sharpness > 0.7 and likeness.blank * slack < 0.45
    return lost and not (_faint(view) or hidden_by_something_sharp) and likeness.outline() < RELIT * slack


def _dark(look: Look, view: View, slack: float) -> bool:
    """A sudden fall to below anything seen before, or black however slowly it came."""
    sudden = min(DIM, 0.33 * view.level, 0.8 * view.dimmest)
    return look.level < sudden * slack or (_black(look, slack) and look.level < 0.7 * view.first_level * slack)


def _black(look: Look, slack: float = 1.0) -> bool:
    """A night view in which a lamp lights only a small part is not."""
    return look.level < BLACK * slack and look.spread < 2 * BLACK * slack


def _bright(look: Look, view: View, likeness: Likeness, changed: bool, slack: float) -> bool:
    burnt = (look.white - view.white) * slack
    if changed:  # glare leaves nothing to see, where a turn towards the sky leaves plenty
        return burnt > (0.1 if likeness.blank > 0.15 else 0.35)
    return burnt > 0.18 or (look.median > 205 and (look.median - view.median) * slack > 60)


def _blurry(look: Look, view: View, likeness: Likeness, slack: float) -> bool:
    """The full-size measure sees slight blur, but it also rises when a codec flattens a dim or hidden picture."""
    slight = (look.blur - view.blur) * slack > 0.15 and likeness.kept > 0.4 and look.spread > 90
    unchanged = likeness.kept > 0.7 and look.spread > max(0.85 * view.spread, 90)
    limit = 0.7 if slight else 0.55 if unchanged else 0.42 if likeness.kept > 0.4 else 0.3
    return not _faint(view) and likeness.sharpness < min(limit * slack, 0.72)


def _noisy(look: Look, view: View, likeness: Likeness, slack: float) -> bool:
    """The measures are of the whole frame, so they alone cannot tell whether the noise is under a mask."""
    measured = look.noise * slack > max(3 * view.noise, 7) or (look.speckle - view.speckle) * slack > 0.02
    return measured and likeness.grainier


def blind(look: Look) -> Verdicts:
    """With no normal yet, only a picture that shows nothing at all can be judged. It is not learnt."""
    if _black(look):
        return {"ImageTooDark": BLACKED_OUT}
    if look.white > 0.85:
        return {"ImageTooBright": BRIGHT}
    return {"GlobalSceneChange": COVERED} if look.edges.max() < 0.4 else {}


def unfit(look: Look, sight: Sight, changed: bool) -> str | None:
    """Why an operator may not accept it. A view that has `changed` is a cover unless enough of it is sharp."""
    if look.suspect:
        return DAMAGED
    sharp = sight.blocks[look.detail > (look.floor + SHARP) * sight.blocks].sum()
    if changed and not _black(look) and sharp < MIN_SHARP * sight.blocks.sum():
        return COVERED
    return next(iter(blind(look).values()), None)


def grey(picture: Look | View) -> bool:
    return picture.colour < GREY


def passing(look: Look, previous: Look, view: View, likeness: Likeness) -> bool:
    """Something sharp is crossing a bare scene, such as asphalt, whose few faint edges it easily drowns."""
    return view.spread < PLAIN and likeness.sharpness > 0.7 and np.abs(look.shade - previous.shade).mean() > 5


def switched(look: Look, view: View, likeness: Likeness) -> bool:
    """Colour came or went, and the scene can still be made out, though infrared lights it very differently."""
    low, high = sorted((look.colour, view.colour))
    if low > GREY or high < max(2 * GREY, 4 * low):
        return False
    visible = look.spread > 40 and look.white < view.white + 0.35
    # An infrared lamp may leave much of the scene black or noisy, but daylight does not.
    plausible = grey(look) or (likeness.blank < 0.3 and not _noisy(look, view, likeness, 1.0))
    return visible and plausible and likeness.outline() > (0.1 if view.spread < PLAIN else 0.2)
