"""The two stages that make the shipped model, the nets that the selector learns from, and their cards."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

from trackswitch.errors import TrackswitchError
from trackswitch.lab.net.evaluate import evaluate
from trackswitch.lab.net.material import Material
from trackswitch.lab.net.model import export
from trackswitch.lab.net.quantise import quantise
from trackswitch.lab.net.trainer import Trainer
from trackswitch_models.net import CLASSES, FORMAT, Net

STEPS = 28500
HELD_OUT = ("lobby", "TfL-06514", "TfL-3")
FIRST_STAGE = 0.49
"""The share of the steps taken without the views in HELD_OUT."""
METHOD = "AP at IoU 0.5 on views that the model had not seen. The corridor and TfL-3 are model-labelled."
CREDITS = [
    "CAVIAR: EC Funded CAVIAR project/IST 2001 37540 (CC BY-SA). The lobby's labels are CAVIAR's.",
    "Powered by TfL Open Data (Open Government Licence 2.0). Labels for cameras 03601 and 06514 are from "
    "dssg/air_pollution_estimation, Imperial College London (MIT).",
    "intel-iot-devkit/sample-videos (CC BY 4.0).",
    "The other clips are model-labelled by facebook/detr-resnet-50 (Apache-2.0). None of its weights are used.",
    "Figures, vehicles and scenery drawn by trackswitch.lab.simulator.",
]

log = logging.getLogger(__name__)


def _write(trainer: Trainer, material: Material, floats: Path, out: Path, command: str, **more: object) -> None:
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
        "credits": CREDITS,
        **more,
    }
    if material.unseen:
        card["held_out"] = {"method": METHOD, "steps": trainer.step, "ap50": evaluate(net, material.unseen)}
        log.info("AP on views left out: %s", card["held_out"])
    out.with_suffix(".json").write_text(json.dumps(card, indent=2) + "\n")


def make(footage: Path, work: Path, out: Path, steps: int) -> None:
    trainer, first = Trainer(steps, work / "checkpoint.pt"), work / "net-heldout.onnx"
    command = f"train FOOTAGE --work WORK --out {out.name} --steps {steps}"
    if not first.with_suffix(".json").exists():
        material = Material(footage, work, HELD_OUT)
        trainer.run(material, round(FIRST_STAGE * steps))
        _write(trainer, material, work / "net-heldout-float.onnx", first, command)
    material = Material(footage, work)
    trainer.run(material, steps)
    held_out = json.loads(first.with_suffix(".json").read_text())["held_out"]
    held_out["method"] += " This is the first stage's model. The second stage goes on to train on those views."
    _write(trainer, material, work / "net-float.onnx", out, command, held_out=held_out)


def make_without(footage: Path, work: Path, out: Path, views: Sequence[str], steps: int) -> None:
    """A net that has seen nothing of `views`."""
    name = "-".join(sorted(views))
    trainer, material = Trainer(steps, work / f"checkpoint-{name}.pt"), Material(footage, work, views)
    if unknown := set(views) - {clip.view for clip in material.unseen}:
        raise TrackswitchError(f"{footage}: no clip shows the view {', '.join(sorted(unknown))}")
    trainer.run(material, steps)
    command = f"without FOOTAGE {' '.join(views)} --work WORK --out {out.name} --steps {steps}"
    _write(trainer, material, work / f"net-{name}-float.onnx", out, command)
