"""What is wrong with a picture, given the camera's normal."""

from collections.abc import Collection
from dataclasses import dataclass, field

from trackswitch.health.look import Look, Sight
from trackswitch.health.settings import AlarmName
from trackswitch.health.view import View

Verdicts = dict[AlarmName, str | None]
"""A sentence for each fault found and None for each ruled out. An alarm that cannot be judged is left out."""

PICTURE_ALARMS: tuple[AlarmName, ...] = (
    "GlobalSceneChange", "ImageTooDark", "ImageTooBright", "ImageTooBlurry", "ImageTooNoisy",
)  # fmt: skip
LEARNING_S = 1.0


@dataclass(slots=True, eq=False)
class Normal:
    views: list[View] = field(default_factory=list)
    """The present appearance first, then earlier ones, such as the night's."""


class PictureJudge:
    def __init__(self, normal: Normal) -> None:
        self.normal = normal
        self.revision = 0

    @property
    def learning(self) -> bool:
        return not self.normal.views or self.normal.views[0].age_s < LEARNING_S

    def accept(self, look: Look) -> None:
        self.normal.views = [View.of(look)]
        self.revision += 1

    def judge(self, look: Look, sight: Sight, step_s: float, active: Collection[AlarmName]) -> Verdicts:
        if not self.normal.views:
            self.accept(look)
        view = self.normal.views[0]
        likeness = view.compare(look, sight)
        verdicts: Verdicts = dict.fromkeys(PICTURE_ALARMS)
        if not self.learning and likeness.kept < 0.25:
            verdicts["GlobalSceneChange"] = "The view has changed. Check whether the camera is covered or was moved."
        else:
            view.learn(look, likeness, step_s)
        return verdicts
