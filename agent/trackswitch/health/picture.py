"""Judges each look against the camera's normal, which learns nothing from a picture that is at fault."""

import copy
from collections.abc import Collection

from trackswitch.health.diagnosis import Verdicts, blind, diagnose, grey, passing, switched
from trackswitch.health.look import Look, Sight
from trackswitch.health.normal import Normal
from trackswitch.health.settings import AlarmName
from trackswitch.health.view import YOUNG_S, Likeness, View

PICTURE_ALARMS: tuple[AlarmName, ...] = (
    "GlobalSceneChange", "ImageTooDark", "ImageTooBright", "ImageTooBlurry", "ImageTooNoisy",
)  # fmt: skip
LEARNING_S = 0.65
MAX_VIEWS = 6
ALBUM_EVERY_S = 300.0
"""How often the present appearance is considered for keeping."""
SETTLE_S = 1.5
"""Exposure swings for a moment after a switch to or from infrared."""


class PictureJudge:
    def __init__(self, normal: Normal) -> None:
        self.normal = normal
        self.revision = 0
        """Grows when the normal has changed in a way that is worth saving at once."""
        self._switched_s = self._album_s = 0.0
        self._turn = 0
        self._previous: Look | None = None

    @property
    def learning(self) -> bool:
        return not self.normal.views or self.normal.views[0].age_s < LEARNING_S

    @property
    def unsure(self) -> bool:
        return self._switched_s > 0 or not self.normal.views or self.normal.views[0].age_s < YOUNG_S

    def accept(self, look: Look) -> None:
        self.normal.views = [View.of(look)]
        self.revision += 1

    def judge(self, look: Look, sight: Sight, step_s: float, active: Collection[AlarmName]) -> Verdicts:
        fine: Verdicts = dict.fromkeys(PICTURE_ALARMS)
        if sight.blocks.sum() < 2:
            return fine
        if not self.normal.views:
            if faults := blind(look):
                return fine | faults
            if not look.suspect:
                self.normal.views.append(View.of(look))
            return fine
        view = self.normal.views[0]
        likeness = view.compare(look, sight)
        verdicts = diagnose(look, view, likeness, active)
        previous, self._previous = self._previous or look, look
        if verdicts.get("GlobalSceneChange") and not active and passing(look, previous, view, likeness):
            return fine
        if look.suspect:
            return fine if self.learning or switched(look, view, likeness) else verdicts
        if self.learning and len(self.normal.views) == 1 and self.revision == 0 and any(verdicts.values()):
            self.normal.views.clear()  # the stream began on a fade, or while exposure was still settling
            return fine
        switching = switched(look, view, likeness)
        self._switched_s = self._switched_s + step_s if switching else 0.0
        faults_found = {name for name, fault in verdicts.items() if fault}
        if (switching or faults_found) and (self._recognise(look, sight, active) or switching):
            return fine
        if faults_found <= {"ImageTooNoisy"}:
            self._learn(look, likeness, sight, step_s, noisy=bool(faults_found))
        return verdicts

    def _recognise(self, look: Look, sight: Sight, active: Collection[AlarmName]) -> bool:
        """Try one earlier appearance, or take up the other side of an infrared switch."""
        views = self.normal.views
        if len(views) > 1:
            self._turn = self._turn % (len(views) - 1) + 1
            earlier = views[self._turn]
            likeness = earlier.compare(look, sight)
            alike = likeness.kept > 0.5 and grey(look) == grey(earlier)
            if alike and not any(diagnose(look, earlier, likeness, active).values()):
                views.insert(0, views.pop(self._turn))
                return True
        if self._switched_s > SETTLE_S:
            self._switched_s = 0.0
            self._keep(View.of(look))
            return True
        return False

    def _learn(self, look: Look, likeness: Likeness, sight: Sight, step_s: float, noisy: bool) -> None:
        view, *earlier = self.normal.views
        age_s = view.age_s
        view.learn(look, likeness, step_s, noisy)
        self.revision += any(age_s < mark <= view.age_s for mark in (LEARNING_S, 5, 30))
        self._album_s += step_s
        if self._album_s > ALBUM_EVERY_S and likeness.kept > 0.7:
            self._album_s = 0.0
            if all(other.compare(look, sight).kept < 0.6 for other in earlier):
                self._keep(copy.deepcopy(view))

    def _keep(self, view: View) -> None:
        self.normal.views = [view, *self.normal.views][:MAX_VIEWS]
        self.revision += 1
