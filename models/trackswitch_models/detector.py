"""A user's own ONNX detector."""

import ast
import contextlib
import math
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort

from trackswitch_models import coco
from trackswitch_models.download import detector_file
from trackswitch_models.errors import ModelError
from trackswitch_models.layouts import Decoded, Layout, Outputs, Size, grid, recognise
from trackswitch_models.runtime import digest, open_session

FREE_SIZES = ((480, 640), (640, 640))
"""Heights and widths for a model that takes any. It gets the first that suits it."""
MAX_SIDE = 4096
PADDING = 114
MAX_TRIAL_S, MAX_FREEING_S = 60.0, 30.0
MAX_DISAGREEMENT = 0.5
"""How far the boxes in a picture's corner may move when its far sides are cut off, as a share of their spread.

Unrelated boxes differ by over 1. YOLOX-nano's move by under 0.15, since each cell sees a little of the cut.
"""
_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
_INTEGERS = {"tensor(int64)": np.int64, "tensor(int32)": np.int32}


class DetectorModel:
    """With `any_size`, a model that proves able is padded only to a multiple of its `stride`, and so runs sooner."""

    def __init__(
        self,
        path: Path | str,
        names: Sequence[str] = (),
        provider: str = "CPUExecutionProvider",
        any_size: bool = False,
    ) -> None:
        path = detector_file(path)
        self._path, self._session, self.digest = path, open_session(path, provider), digest(path)
        self._options = ort.RunOptions()
        self._image, *self._others = self._session.get_inputs()
        names = names or self._stored_names()
        with self._within(MAX_TRIAL_S):
            (self.height, self.width), self.layout = self._probe(len(names))
        classes = self.layout.classes
        if not classes:
            raise ModelError(f"{path}: the model's classes are not COCO's 80; set detector_names")
        if names and len(names) != classes:
            raise ModelError(f"{path}: the model has {classes} classes, but {len(names)} names were given")
        usual = {len(known): known for known in (coco.NAMES_80, coco.NAMES_91)}
        self.names = tuple(names) or usual.get(classes) or tuple(f"class{index}" for index in range(classes))
        self.stride: int | None = None
        """Set if `detect` takes a picture of any size."""
        if any_size and self.layout.strides:
            self._free_size(provider)

    def fit(self, width: int, height: int) -> tuple[int, int]:
        """The width and height to which a picture should be resized."""
        if self.layout.stretch:
            return self.width, self.height
        if stride := self.stride:  # as many pixels as it was made for, and none of them padding
            scale = math.sqrt(self.width * self.height / (width * height)) / stride
            return max(round(width * scale), 1) * stride, max(round(height * scale), 1) * stride
        scale = min(self.width / width, self.height / height)
        return max(round(width * scale), 1), max(round(height * scale), 1)

    def detect(self, bgr: np.ndarray) -> Decoded:
        """Corners in the pixels of `bgr`, and each class's score. With no `stride`, it has the size that `fit` gave."""
        size = self.height, self.width
        if stride := self.stride:
            size = math.ceil(bgr.shape[0] / stride) * stride, math.ceil(bgr.shape[1] / stride) * stride
        return self.layout.decode(self._run(self._session, self._canvas(bgr, size)), size)

    def cancel(self) -> None:
        """From any thread: a `detect` that is under way raises at the model's next step, as do all later ones."""
        self._options.terminate = True

    @contextlib.contextmanager
    def _within(self, seconds: float) -> Iterator[None]:
        """The model's runs in this block raise once that long has passed."""
        (limit := threading.Timer(seconds, self.cancel)).start()
        try:
            yield
        finally:
            limit.cancel()
            limit.join()
            self._options.terminate = False

    def _canvas(self, bgr: np.ndarray, size: Size) -> np.ndarray:
        pixels, planes = self.layout.pixels, bgr.transpose(2, 0, 1)
        canvas = np.full((1, 3, *size), PADDING, np.float32)
        canvas[0, :, : bgr.shape[0], : bgr.shape[1]] = planes[::-1] if pixels.rgb else planes
        for plane, mean, spread in zip(canvas[0], pixels.mean, pixels.spread, strict=True):
            if (mean, spread) != (0, 1):
                plane -= mean
                plane /= spread
        return canvas

    def _run(self, session: ort.InferenceSession, canvas: np.ndarray) -> Outputs:
        height, width = canvas.shape[2:]
        feed = {self._image.name: canvas.astype(_TYPES[self._image.type], copy=False)}
        for other in self._others:
            kind = (_TYPES | _INTEGERS).get(other.type)
            if other.name == "pixel_mask":
                feed[other.name] = np.ones(_filled(other.shape, (1, height, width)), kind)
            elif other.name == "orig_target_sizes":
                feed[other.name] = np.array([[width, height]], kind)
        values = zip(session.get_outputs(), session.run(None, feed, self._options), strict=True)
        return {output.name: np.asarray(value, np.float32) for output, value in values}

    def _probe(self, named: int) -> tuple[Size, Layout]:
        """The input's size and the layout, by running the model on a blank picture."""
        inputs, shape = (self._image, *self._others), self._image.shape
        taken = ", ".join(f"{given.name} {tuple(given.shape)}" for given in inputs)
        shapes = [_filled(shape, (1, 3, *size)) for size in self._stored_sizes()] if len(shape) == 4 else []
        if not shapes or shapes[0][1] != 3 or max(shapes[0]) > MAX_SIDE or self._image.type not in _TYPES:
            raise ModelError(
                f"{self._path}: a detector must take floats (1, 3, H, W), up to {MAX_SIDE} a side, not {taken}"
            )
        found, fault = None, f"the model did not run on one picture; it takes {taken}"
        for size in dict.fromkeys((height, width) for _, _, height, width in shapes):
            try:
                outputs = self._run(self._session, np.zeros((1, 3, *size)))
            except Exception:  # onnxruntime's errors share no base class
                continue
            given = ", ".join(str(output.shape) for output in outputs.values())
            fault = f"outputs {given} are not a YOLOX, YOLOv6, YOLOv8/11, end-to-end (1, N, 6) or DETR layout"
            if layout := recognise(outputs, [other.name for other in inputs], size, named):
                found = size, layout
                if not layout.square:
                    break
        if self._options.terminate:
            raise ModelError(f"{self._path}: the model did not answer for a blank picture within {MAX_TRIAL_S:g} s")
        if not found:
            raise ModelError(f"{self._path}: {fault}")
        return found

    def _free_size(self, provider: str) -> None:
        """Goes over to a copy of the model that declares no sizes, if that copy agrees with it at another size."""
        from trackswitch_models.free_shapes import free_shapes

        strides, whole = self.layout.strides, (self.height, self.width)
        stride = max(strides)
        cut = (self.height // stride - 1) * stride, (self.width // stride - 1) * stride
        blocks = np.random.default_rng(0).integers(256, size=(self.height // 8 + 1, self.width // 8 + 1, 3))
        canvas = self._canvas(blocks.repeat(8, 0).repeat(8, 1)[: self.height, : self.width], whole)

        def corner(session: ort.InferenceSession, size: Size) -> np.ndarray:
            """The undecoded boxes of the finest cells in the top left quarter."""
            ((output,),) = self._run(session, np.ascontiguousarray(canvas[..., : size[0], : size[1]])).values()
            x, y, step = grid(size, strides).T
            rows = output if len(output) == len(step) else output.T
            return rows[(step == min(strides)) & (x * step < cut[1] / 2) & (y * step < cut[0] / 2), :4]

        # A graph with its size built in fails in many ways.
        with self._within(MAX_FREEING_S), contextlib.suppress(Exception):
            session = open_session(self._path, provider, free_shapes)
            fixed, same, smaller = corner(self._session, whole), corner(session, whole), corner(session, cut)
            moved, spread = np.abs(smaller - fixed).mean(), np.abs(fixed - fixed.mean(0)).mean()
            if np.allclose(same, fixed, 1e-2, 1e-2) and moved < MAX_DISAGREEMENT * spread:
                self._session, self.stride = session, stride

    def _stored(self, key: str) -> Any:
        """Ultralytics writes its settings into the file, as Python values."""
        return ast.literal_eval(self._session.get_modelmeta().custom_metadata_map.get(key, "None"))

    def _stored_names(self) -> list[str]:
        try:
            stored = self._stored("names") or ()
            return [str(stored[index]) for index in range(len(stored))]
        except ValueError, SyntaxError, LookupError, TypeError:
            raise ModelError(f"{self._path}: its class names cannot be read; set detector_names") from None

    def _stored_sizes(self) -> Sequence[Size]:
        """The size at which it was exported, else the usual ones."""
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            height, width = map(int, np.broadcast_to(self._stored("imgsz"), 2))
            if min(height, width) > 0:
                return [(height, width)]
        return FREE_SIZES


def _filled(shape: Sequence[int | str | None], free: Sequence[int]) -> list[int]:
    """A declared shape, with its open sides taken from `free`."""
    return [side if isinstance(side, int) and side > 0 else any_ for side, any_ in zip(shape, free, strict=False)]
