"""The two stages that make the shipped model, and its card."""

import json
import logging
from pathlib import Path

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
CREDITS = [
    "CAVIAR: EC Funded CAVIAR project/IST 2001 37540 (CC BY-SA). The lobby's labels are CAVIAR's.",
    "Powered by TfL Open Data (Open Government Licence 2.0). Labels for cameras 03601 and 06514 are from "
    "dssg/air_pollution_estimation, Imperial College London (MIT).",
    "intel-iot-devkit/sample-videos (CC BY 4.0).",
    "The other clips are model-labelled by facebook/detr-resnet-50 (Apache-2.0). None of its weights are used.",
    "Figures, vehicles and scenery drawn by trackswitch.lab.simulator.",
]

log = logging.getLogger(__name__)


def _first_stage(trainer: Trainer, footage: Path, work: Path) -> None:
    """Leaves net-heldout.onnx, and its scores on the views that it has not seen."""
    material = Material(footage, work, HELD_OUT)
    trainer.run(material, round(FIRST_STAGE * trainer.steps))
    export(trainer.average, work / "net-heldout-float.onnx")
    quantise(work / "net-heldout-float.onnx", work / "net-heldout.onnx", material)
    scores = evaluate(Net(path=work / "net-heldout.onnx"), material.unseen)
    log.info("AP on views left out: %s", scores)
    (work / "heldout.json").write_text(json.dumps({"steps": trainer.step, "ap50": scores}))


def make(footage: Path, work: Path, out: Path, steps: int) -> None:
    trainer = Trainer(steps, work / "checkpoint.pt")
    if not (work / "heldout.json").exists():
        _first_stage(trainer, footage, work)
    material = Material(footage, work)
    trainer.run(material, steps)
    export(trainer.average, work / "net-float.onnx")
    quantise(work / "net-float.onnx", out, material)
    card = {
        "format": FORMAT,
        "sha256": Net(path=out).digest,
        "purpose": "Finds people and vehicles in a fixed camera's view. It identifies no one.",
        "classes": CLASSES,
        "weights": sum(weights.numel() for weights in trainer.model.parameters()),
        "precision": "int8",
        "command": f"python -m trackswitch.lab.net train FOOTAGE --work WORK --out {out.name} --steps {steps}",
        "clips": [clip.name for clip in material.clips],
        "credits": CREDITS,
        "held_out": {
            "method": "AP at IoU 0.5 of the first stage's model, on views that it had not seen. "
            "The second stage goes on to train on them. TfL-3 is model-labelled.",
            **json.loads((work / "heldout.json").read_text()),
        },
    }
    out.with_suffix(".json").write_text(json.dumps(card, indent=2) + "\n")
