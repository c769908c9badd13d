"""Checks each sample against the camera's baseline, which learns nothing from a picture that is at fault."""

import copy
from collections.abc import Collection

from trackswitch.analytics.alarms.baseline import Baseline
from trackswitch.analytics.alarms.diagnosis import Verdicts, blind, diagnose, grey, passing, switched
from trackswitch.analytics.alarms.sample import Sample, WatchedArea
from trackswitch.analytics.alarms.view import YOUNG_S, Similarity, View
from trackswitch.config.alarms import AlarmName

PICTURE_ALARMS: tuple[AlarmName, ...] = (
    "GlobalSceneChange", "ImageTooDark", "ImageTooBright", "ImageTooBlurry", "ImageTooNoisy",
)  # fmt: skip
LEARNING_S = 0.65
MAX_VIEWS = 6
ALBUM_EVERY_S = 300.0
"""How often the present appearance is considered for keeping."""
SETTLE_S = 1.5
"""Exposure swings for a moment after a switch to or from infrared."""


class PictureCheck:
    def __init__(self, baseline: Baseline) -> None:
        self.baseline = baseline
        self.revision = 0
        """Grows when the baseline has changed in a way that is worth saving at once."""
        self._switched_s = self._album_s = 0.0
        self._turn = 0
        self._previous: Sample | None = None

    @property
    def learning(self) -> bool:
        return not self.baseline.views or self.baseline.views[0].age_s < LEARNING_S

    @property
    def unsure(self) -> bool:
        return self._switched_s > 0 or not self.baseline.views or self.baseline.views[0].age_s < YOUNG_S

    def accept(self, sample: Sample) -> None:
        self.baseline.views = [View.of(sample)]
        self.revision += 1

    def check(self, sample: Sample, area: WatchedArea, step_s: float, active: Collection[AlarmName]) -> Verdicts:
        fine: Verdicts = dict.fromkeys(PICTURE_ALARMS)
        if area.blocks.sum() < 2:
            return fine
        if not self.baseline.views:
            if faults := blind(sample):
                return fine | faults
            if not sample.suspect:
                self.baseline.views.append(View.of(sample))
            return fine
        view = self.baseline.views[0]
        similarity = view.compare(sample, area)
        verdicts = diagnose(sample, view, similarity, active)
        previous, self._previous = self._previous or sample, sample
        if verdicts.get("GlobalSceneChange") and not active and passing(sample, previous, view, similarity):
            return fine
        if sample.suspect:
            return fine if self.learning or switched(sample, view, similarity) else verdicts
        if self.learning and len(self.baseline.views) == 1 and self.revision == 0 and any(verdicts.values()):
            self.baseline.views.clear()  # the stream began on a fade, or while exposure was still settling
            return fine
        switching = switched(sample, view, similarity)
        self._switched_s = self._switched_s + step_s if switching else 0.0
        faults_found = {name for name, fault in verdicts.items() if fault}
        if (switching or faults_found) and (self._recognise(sample, area, active) or switching):
            return fine
        if faults_found <= {"ImageTooNoisy"}:
            self._learn(sample, similarity, area, step_s, noisy=bool(faults_found))
        return verdicts

    def _recognise(self, sample: Sample, area: WatchedArea, active: Collection[AlarmName]) -> bool:
        """Try one earlier appearance, or take up the other side of an infrared switch."""
        views = self.baseline.views
        if len(views) > 1:
            self._turn = self._turn % (len(views) - 1) + 1
            earlier = views[self._turn]
            similarity = earlier.compare(sample, area)
            alike = similarity.kept > 0.5 and grey(sample) == grey(earlier)
            if alike and not any(diagnose(sample, earlier, similarity, active).values()):
                views.insert(0, views.pop(self._turn))
                return True
        if self._switched_s > SETTLE_S:
            self._switched_s = 0.0
            self._keep(View.of(sample))
            return True
        return False

    def _learn(self, sample: Sample, similarity: Similarity, area: WatchedArea, step_s: float, noisy: bool) -> None:
        view, *earlier = self.baseline.views
        age_s = view.age_s
        view.learn(sample, similarity, step_s, noisy)
        self.revision += any(age_s < mark <= view.age_s for mark in (LEARNING_S, 5, 30))
        self._album_s += step_s
        if self._album_s > ALBUM_EVERY_S and similarity.kept > 0.7:
            self._album_s = 0.0
            if all(other.compare(sample, area).kept < 0.6 for other in earlier):
                self._keep(copy.deepcopy(view))

    def _keep(self, view: View) -> None:
        self.baseline.views = [view, *self.baseline.views][:MAX_VIEWS]
        self.revision += 1
