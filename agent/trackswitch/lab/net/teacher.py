"""Model-labelling: a large pretrained detector looks at a sample of each unlabelled clip's frames."""

import logging
from pathlib import Path

import cv2
import numpy as np
import torch
from transformers import DetrForObjectDetection

from trackswitch.lab.net.precision import fast_floats
from trackswitch.source.recording import Recording
from trackswitch.store.files import replacing

TEACHER = "facebook/detr-resnet-50"
COCO_PERSON = [1]
COCO_VEHICLE = [3, 4, 6, 8]  # car, motorcycle, bus, truck
MIN_SCORE = 0.15
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406], np.float32), np.array([0.229, 0.224, 0.225], np.float32)

log = logging.getLogger(__name__)


def _plan(video: Path) -> tuple[int, int]:
    """Frames between looks, and the width shown to the teacher. Small objects need more pixels."""
    if video.parent.name == "round-the-clock":  # many short clips of the same few views
        return 120, 640
    for prefix, plan in {"TfL": (12, 704), "Intel-car": (8, 512), "Intel": (24, 512)}.items():
        if video.name.startswith(prefix):
            return plan
    return 10, 640


def _load() -> DetrForObjectDetection:
    """The backbone is most of the work, and loses nothing in bfloat16. The boxes would."""
    model = DetrForObjectDetection.from_pretrained(TEACHER).eval()
    backbone = model.model.backbone
    backbone.forward = fast_floats()(backbone.forward)
    model.model.input_projection.register_forward_pre_hook(lambda _, inputs: inputs[0].float())
    return model


def _look(model: DetrForObjectDetection, rgb: np.ndarray, width: int) -> np.ndarray:
    """(N, 6) rows of x1, y1, x2, y2, score, class in the pixels of `rgb`."""
    size = np.array(rgb.shape[1::-1])
    shown = cv2.resize(rgb, (width, round(width * size[1] / size[0])), interpolation=cv2.INTER_CUBIC)
    pixels = torch.from_numpy((shown.astype(np.float32) / 255 - MEAN) / DEVIATION).permute(2, 0, 1)[None]
    with torch.inference_mode():
        result = model(pixel_values=pixels.contiguous(memory_format=torch.channels_last))
    chances, boxes = result.logits[0].softmax(-1).numpy(), result.pred_boxes[0].numpy()
    scores = np.stack([chances[:, COCO_PERSON].sum(1), chances[:, COCO_VEHICLE].sum(1)], 1)
    centre, half = boxes[:, :2] * size, boxes[:, 2:] * size / 2
    rows = np.column_stack([centre - half, centre + half, scores.max(1), scores.argmax(1)])
    return rows[rows[:, 4] >= MIN_SCORE]


def label(videos: list[Path], folder: Path) -> None:
    """Write folder/NAME.npz for each video that lacks one: `frames` looked at (from 0) and `rows` led by a frame."""
    folder.mkdir(parents=True, exist_ok=True)
    model = None
    for video in videos:
        out = folder / f"{video.stem}.npz"
        if out.exists():
            continue
        model = model or _load()
        step, width = _plan(video)
        images = enumerate(Recording(video).images())
        looks = {i: _look(model, cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), width) for i, bgr in images if i % step == 0}
        rows = np.vstack([np.insert(found, 0, index, axis=1) for index, found in looks.items()])
        with replacing(out) as draft:
            np.savez(draft, frames=list(looks), rows=rows)
        log.info("model-labelled %d frames of %s", len(looks), video.name)
