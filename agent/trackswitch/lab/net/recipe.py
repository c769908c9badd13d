"""From footage and photographs to a net and its card."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

from trackswitch.errors import TrackswitchError
from trackswitch.lab.net.evaluate import evaluate, evaluate_photos
from trackswitch.lab.net.material import Material
from trackswitch.lab.net.model import export
from trackswitch.lab.net.quantise import quantise
from trackswitch.lab.net.trainer import Trainer
from trackswitch_models.net import CLASSES, FORMAT, Net

STEPS = 26000
HELD_OUT = ("Intel-one-by-one-person-detection", "TfL-3", "TfL-04254", "TfL-06514", "TfL-06710")
"""The shipped net never sees these views, so that the selector can learn from them how it does on a new one."""
METHOD = "AP at IoU 0.5 on views that the model had not seen. All but TfL-06514 are model-labelled."
CREDITS = [
    "CAVIAR: EC Funded CAVIAR project/IST 2001 37540 (CC BY-SA). The lobby's labels are CAVIAR's.",
    "Powered by TfL Open Data (Open Government Licence 2.0). Labels for cameras 03601 and 06514 are from "
    "dssg/air_pollution_estimation, Imperial College London (MIT). DAIS ITA recorded the round-the-clock clips.",
    "intel-iot-devkit/sample-videos (CC BY 4.0).",
    "The other clips are model-labelled by facebook/detr-resnet-50 (Apache-2.0). None of its weights are used.",
    "Figures, vehicles and scenery drawn by trackswitch.lab.simulator.",
]

PHOTO_CREDITS = [
    "Photographs from COCO: the COCO Consortium, its annotators (labels CC BY 4.0), and the photographers on Flickr. "
    "Each picture has its own Flickr licence, and some are non-commercial.",
    "Photographs from PASCAL VOC 2012: its annotators, and the photographers on Flickr, under Flickr's terms.",
]

log = logging.getLogger(__name__)


def _write(trainer: Trainer, material: Material, floats: Path, out: Path, command: str) -> None:
    """The int8 model, and its card beside it. `floats` gets the same weights in float32."""
    export(trainer.average, floats)
    quantise(floats, out, material)
    net = Net(path=out)
    card = {
        "format": FORMAT,
        "sha256": net.digest,
        "purpose": "Finds people and vehicles in a fixed camera's view. It identifies no one.",
        "classes": CLASSES,
        "weights": sum(weights.numel() for weights in trainer.model.parameters()),
        "precision": "int8",
        "command": f"python -m trackswitch.lab.net {command}",
        "clips": [clip.name for clip in material.clips],
        "photographs": len(material.photos),
        "credits": CREDITS + (PHOTO_CREDITS if material.photos else []),
    }
    if material.unseen_photos:
        card["unseen_photographs"] = {
            "count": len(material.unseen_photos),
            "ap50": evaluate_photos(net, material.unseen_photos),
        }
    if material.unseen:
        card["held_out"] = {"method": METHOD, "steps": trainer.step, "ap50": evaluate(net, material.unseen)}
        log.info("AP on views left out: %s", card["held_out"])
    out.with_suffix(".json").write_text(json.dumps(card, indent=2) + "\n")


def make(footage: Path, photos: Path | None, work: Path, out: Path, views: Sequence[str], steps: int) -> None:
    """A net that has seen nothing of `views`."""
    name = "" if views == HELD_OUT else "".join(f"-{view}" for view in sorted(views))
    material = Material(footage, work, views, photos)
    if name and (unknown := set(views) - {clip.view for clip in material.unseen}):
        raise TrackswitchError(f"{footage}: no clip shows the view {', '.join(sorted(unknown))}")
    trainer = Trainer(steps, work / f"state{name}.pt")
    trainer.run(material)
    command = f"without FOOTAGE {' '.join(views)}" if name else "train FOOTAGE"
    command += f"{' --photos PHOTOS' * bool(photos)} --work WORK --out {out.name} --steps {steps}"
    _write(trainer, material, work / f"net{name}-float.onnx", out, command)
