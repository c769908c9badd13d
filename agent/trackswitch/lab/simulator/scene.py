"""A scene: its pictures, its ground truth, and both as files."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from trackswitch.lab.simulator.actors import Player, Walker
from trackswitch.lab.simulator.backdrop import Backdrop, Setting
from trackswitch.lab.simulator.camera import Camera, View
from trackswitch.lab.simulator.nuisances import NUISANCES, Nuisance
from trackswitch.lab.simulator.paint import extent, rasterise, shadow

Effect = Callable[[np.ndarray, float], np.ndarray]
"""Takes a BGR image and its time in seconds, and gives the image to write."""
MIN_IN_VIEW = 0.3
"""An object with less of its box in the picture is marked to be ignored."""


class Scene:
    """Any frame can be drawn at any time, and the same arguments give the same pixels.

    `scale` is the share of the picture's height that a person takes up at its centre, `light` dims the scene,
    `noise` is the sensor's deviation in grey levels, and `poles` stand in front of the actors.
    """

    def __init__(
        self,
        actors: Sequence[Walker] = (),
        *,
        seed: int = 0,
        size: tuple[int, int] = (640, 480),
        rate: float = 25,
        seconds: float = 10,
        view: View = "oblique",
        setting: Setting = "square",
        scale: float | None = None,
        poles: int = 0,
        light: float = 1,
        noise: float = 1.5,
        nuisances: Sequence[Nuisance] = (),
    ) -> None:
        self.seed, self.size, self.rate, self.seconds = seed, size, rate, seconds
        self.length = round(seconds * rate)
        self.light, self.nuisances = light, [NUISANCES[name] for name in nuisances]
        rng = np.random.default_rng(seed)
        self.camera = Camera.for_view(view, size, scale, rng)
        self.backdrop = Backdrop(self.camera, setting, poles, rng)
        grain = rng.standard_normal((size[1] + 64, size[0] + 64, 1), np.float32) * noise
        self._grain = np.repeat(grain.round().clip(-127, 127).astype(np.int8), 3, 2)
        self.players: list[Player] = []
        for actor in actors:
            self.add(actor)

    def add(self, actor: Walker) -> None:
        """Ids in the ground truth follow the order of adding, from 1."""
        self.players.append(Player(actor, self.camera, np.random.default_rng([self.seed, 1, len(self.players)])))

    def image(self, index: int) -> np.ndarray:
        """uint8 BGR (height, width, 3) of frame `index`, from 0."""
        time, image, layers = index / self.rate, self.backdrop.image.copy(), list(self.backdrop.poles)
        for player in self.players:
            if player.on_stage(time):
                body, flat = player.shapes(time, self.backdrop.sun)
                shadow(flat, self.size, self.backdrop.shade).paste(image)
                layers.append((player.depth(time), rasterise(body, self.size, player.appearance.grain, player.seed)))
        for _, sprite in sorted(layers, key=lambda layer: -layer[0]):
            sprite.paste(image)
        if self.light != 1:
            image = cv2.convertScaleAbs(image, alpha=self.light)
        for nuisance in self.nuisances:
            nuisance(image, time, self.seed)
        x, y = np.random.default_rng([self.seed, 2, index]).integers(64, size=2)
        return cv2.add(image, self._grain[y : y + self.size[1], x : x + self.size[0]], dtype=cv2.CV_8U)

    def images(self) -> Iterator[np.ndarray]:
        return map(self.image, range(self.length))

    def boxes(self, index: int) -> np.ndarray:
        """(N, 7) rows of id, left, top, width, height, counted, class for frame `index`, with pixels from 0.

        A box covers the whole object, hidden or not, and is clipped to the picture.
        """
        time, rows = index / self.rate, []
        for number, player in enumerate(self.players, 1):
            if player.on_stage(time):
                whole = extent(player.shapes(time, self.backdrop.sun)[0])
                box = np.clip(whole, 0, self.size * 2)
                span = box[2:] - box[:2]
                if span.min() >= 1:
                    counted = span.prod() >= MIN_IN_VIEW * (whole[2:] - whole[:2]).prod()
                    rows.append([number, *box[:2], *span, counted, player.label])
        return np.array(rows, float).reshape(-1, 7)

    def truth(self) -> np.ndarray:
        """(N, 9) MOTChallenge rows, in which frames and pixels start at 1."""
        rows = [(index + 1, *row, 1) for index in range(self.length) for row in self.boxes(index)]
        return np.array(rows, float).reshape(-1, 9) + np.array([0, 0, 1, 1, 0, 0, 0, 0, 0])

    def write_video(self, path: Path, effect: Effect | None = None, crf: int = 18) -> Path:
        """H.264 with a keyframe each second and no B-frames, as a camera would send it."""
        with av.open(str(path), "w") as container:
            stream = container.add_stream("libx264", rate=Fraction(self.rate).limit_denominator(1001))
            encoder = stream.codec_context
            encoder.width, encoder.height = self.size
            encoder.pix_fmt = "yuv444p" if self.size[0] % 2 or self.size[1] % 2 else "yuv420p"
            keyframes = str(max(1, round(self.rate)))
            encoder.options = {"crf": str(crf), "preset": "superfast", "bf": "0", "g": keyframes, "threads": "1"}
            for index, image in enumerate(self.images()):
                shown = effect(image, index / self.rate) if effect else image
                container.mux(stream.encode(av.VideoFrame.from_ndarray(shown, "bgr24")))
            container.mux(stream.encode())
        return path

    def write_sequence(self, folder: Path, effect: Effect | None = None) -> Path:
        """A MOTChallenge folder: video.mp4, seqinfo.ini and gt/gt.txt."""
        write_labels(folder, self.truth(), self.rate, self.length, self.size)
        self.write_video(folder / "video.mp4", effect)
        return folder


def write_labels(folder: Path, rows: np.ndarray, rate: float, length: int, size: tuple[int, int]) -> None:
    """All of a MOTChallenge folder but its video."""
    (folder / "gt").mkdir(parents=True, exist_ok=True)
    np.savetxt(folder / "gt" / "gt.txt", rows.round(2), fmt="%.10g", delimiter=",")
    facts = {
        "name": folder.name,
        "frameRate": f"{rate:g}",
        "seqLength": length,
        "imWidth": size[0],
        "imHeight": size[1],
    }
    (folder / "seqinfo.ini").write_text("[Sequence]\n" + "".join(f"{key}={value}\n" for key, value in facts.items()))
