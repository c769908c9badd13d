"""What is wrong with a picture, given the camera's normal. The normal learns only from looks with nothing wrong."""

import copy
from collections.abc import Collection

from trackswitch.health.look import Look, Sight
from trackswitch.health.normal import Normal
from trackswitch.health.settings import AlarmName
from trackswitch.health.view import Likeness, View

Verdicts = dict[AlarmName, str | None]
"""A sentence for each fault found and None for each ruled out. An alarm that cannot be judged is left out."""

PICTURE_ALARMS: tuple[AlarmName, ...] = (
    "GlobalSceneChange", "ImageTooDark", "ImageTooBright", "ImageTooBlurry", "ImageTooNoisy",
)  # fmt: skip
LEARNING_S = 0.9
MAX_VIEWS = 6
ALBUM_EVERY_S = 300.0
"""How often the present appearance is considered for keeping."""
SETTLE_S = 1.0
"""Exposure swings for a moment after a switch to or from infrared."""
GREY = 0.03
BLACK, DIM = 14, 55
"""For `Look.level`."""

COVERED = "The lens appears to be covered. Clear or clean it."
PART_COVERED = "Much of the view is hidden. Remove whatever is in front of the lens."
MOVED = "The camera was moved or something blocks it. Restore its view, or run `trackswitch accept` to keep this one."
BLACKED_OUT = "The picture is black. Check the lighting and the infrared lamp, and whether the lens is covered."
DARK = "The picture is much darker than normal. Check the lighting and the infrared lamp."
BRIGHT = "Much of the picture is burnt out. Look for a light aimed at the camera, or correct its exposure."
BLURRY = "The picture is much less sharp than normal. Clean the lens or refocus it."
NOISY = "The picture is much noisier than normal. Check the lighting, the camera's gain and its cable."


class PictureJudge:
    def __init__(self, normal: Normal) -> None:
        self.normal = normal
        self.revision = 0
        """Grows when the normal has changed in a way that is worth saving at once."""
        self._switched_s = self._album_s = 0.0
        self._turn = 0

    @property
    def learning(self) -> bool:
        return not self.normal.views or self.normal.views[0].age_s < LEARNING_S

    def accept(self, look: Look) -> None:
        self.normal.views = [View.of(look)]
        self.revision += 1

    def judge(self, look: Look, sight: Sight, step_s: float, active: Collection[AlarmName]) -> Verdicts:
        fine: Verdicts = dict.fromkeys(PICTURE_ALARMS)
        if sight.blocks.sum() < 2:
            return fine
        if not self.normal.views:
            if faults := _blind(look):
                return fine | faults
            self.normal.views.append(View.of(look))
            return fine
        view = self.normal.views[0]
        likeness = view.compare(look, sight)
        verdicts = diagnose(look, view, likeness, active)
        if self.learning and len(self.normal.views) == 1 and self.revision == 0 and any(verdicts.values()):
            self.normal.views.clear()  # the stream began on a fade, or while exposure was still settling
            return fine
        switched = _switched(look, view, likeness)
        self._switched_s = self._switched_s + step_s if switched else 0.0
        if switched or any(verdicts.values()):
            return fine if self._recognise(look, sight, active) or switched else verdicts
        self._learn(look, likeness, sight, step_s)
        return verdicts

    def _recognise(self, look: Look, sight: Sight, active: Collection[AlarmName]) -> bool:
        """Try one earlier appearance, or take up the other side of an infrared switch."""
        views = self.normal.views
        if len(views) > 1:
            self._turn = self._turn % (len(views) - 1) + 1
            earlier = views[self._turn]
            likeness = earlier.compare(look, sight)
            alike = likeness.kept > 0.5 and _grey(look) == _grey(earlier)
            if alike and not any(diagnose(look, earlier, likeness, active).values()):
                views.insert(0, views.pop(self._turn))
                return True
        if self._switched_s > SETTLE_S:
            self._keep(View.of(look))
            return True
        return False

    def _learn(self, look: Look, likeness: Likeness, sight: Sight, step_s: float) -> None:
        view, *earlier = self.normal.views
        age_s = view.age_s
        view.learn(look, likeness, step_s)
        self.revision += any(age_s < mark <= view.age_s for mark in (LEARNING_S, 5, 30))
        self._album_s += step_s
        if self._album_s > ALBUM_EVERY_S and likeness.kept > 0.7:
            self._album_s = 0.0
            if all(other.compare(look, sight).kept < 0.6 for other in earlier):
                self._keep(copy.deepcopy(view))

    def _keep(self, view: View) -> None:
        self.normal.views = [view, *self.normal.views][:MAX_VIEWS]
        self.revision += 1


def diagnose(look: Look, view: View, likeness: Likeness, active: Collection[AlarmName]) -> Verdicts:
    """The one fault that best explains the look. An active alarm needs a clearly better look before it lets go."""

    def slack(name: AlarmName) -> float:
        return 1.25 if name in active else 1.0

    gone = likeness.kept < 0.25 * slack("GlobalSceneChange")
    smeared = likeness.layout > 0.6
    darkness = min(DIM, 0.33 * view.level, 0.8 * view.dimmest)
    if look.level < max(darkness, min(BLACK, 0.9 * view.first_level)) * slack("ImageTooDark"):
        faults: Verdicts = {"ImageTooDark": DARK if look.level > BLACK else BLACKED_OUT, "ImageTooBright": None}
        # A light that failed would leave the scene faintly visible at this level.
        return faults | ({"GlobalSceneChange": COVERED} if gone and not smeared and look.level > BLACK else {})
    if (look.white - view.white) * slack("ImageTooBright") > (0.08 if gone else 0.22):
        return {"ImageTooBright": BRIGHT, "ImageTooDark": None}
    verdicts: Verdicts = {"ImageTooDark": None, "ImageTooBright": None}
    softer = likeness.sharpness < (0.65 if look.blur > view.blur + 0.2 else 0.3) * slack("ImageTooBlurry")
    noisy = (
        look.noise * slack("ImageTooNoisy") > max(3 * view.noise, 7)
        or (look.speckle - view.speckle) * slack("ImageTooNoisy") > 0.02
    )
    if gone and not (smeared and (softer or noisy or likeness.blank > 0.3)):
        return verdicts | {"GlobalSceneChange": COVERED if likeness.blank > 0.6 else MOVED}
    if likeness.blank * slack("GlobalSceneChange") > 0.5 and not smeared:
        return verdicts | {"GlobalSceneChange": PART_COVERED}
    blurry = (softer or gone) and not noisy
    return verdicts | {
        "GlobalSceneChange": None,
        "ImageTooBlurry": BLURRY if blurry else None,
        "ImageTooNoisy": NOISY if noisy else None,
    }


def _blind(look: Look) -> Verdicts:
    """With no normal yet, only a picture that shows nothing at all can be judged. It is not learnt."""
    if look.level < BLACK:
        return {"ImageTooDark": BLACKED_OUT}
    if look.white > 0.85:
        return {"ImageTooBright": BRIGHT}
    return {"GlobalSceneChange": COVERED} if look.edges.max() < 0.4 else {}


def _grey(picture: Look | View) -> bool:
    return picture.colour < GREY


def _switched(look: Look, view: View, likeness: Likeness) -> bool:
    """Colour came or went, and the scene can still be made out, though infrared lights it very differently."""
    low, high = sorted((look.colour, view.colour))
    visible = look.spread > 40 and look.white < view.white + 0.22 and likeness.sharpness > 0.15
    return low < GREY and high > 2 * GREY and visible and likeness.kept_where_lit > 0.15
