"""A user's own ONNX detector."""

import ast
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from trackswitch_models import coco
from trackswitch_models.errors import ModelError
from trackswitch_models.layouts import Decoded, recognise
from trackswitch_models.runtime import digest, open_session

FREE_SIZE = (480, 640)
"""Height and width for a model that takes any."""
MAX_SIDE = 4096
PADDING = 114
_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


class Detector:
    def __init__(self, path: Path | str, names: Sequence[str] = (), provider: str = "CPUExecutionProvider") -> None:
        self._session, self.digest = open_session(path, provider), digest(path)
        image, *others = self._session.get_inputs()
        sides = [side if isinstance(side, int) and side > 0 else None for side in image.shape]
        taken = ", ".join(f"{given.name} {tuple(given.shape)}" for given in (image, *others))
        if len(sides) != 4 or sides[1] not in (3, None) or image.type not in _TYPES or _too_large(sides):
            raise ModelError(f"{path}: a detector must take floats (1, 3, H, W), up to {MAX_SIDE} a side, not {taken}")
        self.height, self.width = sides[2] or FREE_SIZE[0], sides[3] or FREE_SIZE[1]
        self._input, self._type = image.name, _TYPES[image.type]
        self._masks = {mask.name: self._whole_mask(mask.shape) for mask in others if mask.name == "pixel_mask"}
        names = names or self._stored_names(path)
        try:
            outputs = self._run(np.zeros((1, 3, self.height, self.width)))
        except Exception:  # onnxruntime's errors share no base class
            raise ModelError(f"{path}: the model did not run on one picture; it takes {taken}") from None
        layout = recognise(outputs, self.height, self.width, len(names))
        if layout is None:
            shapes = ", ".join(str(output.shape) for output in outputs)
            raise ModelError(
                f"{path}: outputs {shapes} are not a YOLOX, YOLOv8/11, end-to-end (1, N, 6) or DETR layout"
            )
        self.layout = layout
        self.names = tuple(names) or {None: coco.NAMES_80, 80: coco.NAMES_80, 91: coco.NAMES_91}.get(layout.classes, ())
        if layout.classes and len(self.names) != layout.classes:
            if names:
                raise ModelError(f"{path}: the model has {layout.classes} classes, but {len(names)} names were given")
            self.names = tuple(f"class{index}" for index in range(layout.classes))

    def fit(self, width: int, height: int) -> tuple[int, int]:
        """The width and height to which a picture should be resized."""
        if self.layout.stretch:
            return self.width, self.height
        scale = min(self.width / width, self.height / height)
        return max(round(width * scale), 1), max(round(height * scale), 1)

    def detect(self, bgr: np.ndarray) -> Decoded:
        """Corners in the pixels of `bgr`, which has the size that `fit` gave, and each class's score."""
        layout, planes = self.layout, bgr.transpose(2, 0, 1)
        canvas = np.full((1, 3, self.height, self.width), PADDING, np.float32)
        canvas[0, :, : bgr.shape[0], : bgr.shape[1]] = planes[::-1] if layout.rgb else planes
        for plane, mean, spread in zip(canvas[0], layout.mean, layout.spread, strict=True):
            if (mean, spread) != (0, 1):
                plane -= mean
                plane /= spread
        return layout.decode(self._run(canvas))

    def _run(self, canvas: np.ndarray) -> list[np.ndarray]:
        outputs = self._session.run(None, {self._input: canvas.astype(self._type, copy=False), **self._masks})
        return [np.asarray(output, np.float32) for output in outputs]

    def _whole_mask(self, shape: list[int | str | None]) -> np.ndarray:
        free = (1, self.height, self.width)
        return np.ones([side if isinstance(side, int) else any_ for side, any_ in zip(shape, free, strict=False)], int)

    def _stored_names(self, path: Path | str) -> list[str]:
        """Ultralytics writes them into the file, as a Python dict."""
        try:
            stored = ast.literal_eval(self._session.get_modelmeta().custom_metadata_map.get("names", "{}"))
            return [str(stored[index]) for index in range(len(stored))]
        except (ValueError, SyntaxError, LookupError, TypeError):
            raise ModelError(f"{path}: its class names cannot be read; set detector_names") from None


def _too_large(sides: list[int | None]) -> bool:
    return any(side and side > MAX_SIDE for side in sides)
