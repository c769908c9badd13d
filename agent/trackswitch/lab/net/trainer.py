"""The training loop, with checkpoints."""

import copy
import logging
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from trackswitch.lab.net.batches import Batch, Batches
from trackswitch.lab.net.loss import detection_loss
from trackswitch.lab.net.material import Material
from trackswitch.lab.net.model import Detector
from trackswitch.lab.net.muon import Muon
from trackswitch.lab.net.precision import fast_floats
from trackswitch.store.files import replacing

CROPS = [((224, 160), 24, 289), ((288, 256), 12, 145)]
"""Size, batch and pool. Every fourth step takes the large one, which holds people close to the camera."""
MUON_RATE, ADAM_RATE, WEIGHT_DECAY = 0.02, 0.004, 0.02
WARM_UP_STEPS = 100
DECAY_SHARE = 0.7
"""The last part of the schedule, over which the rates fall to nothing."""
AVERAGE_STEPS = 400
CHECKPOINT_STEPS = 500

log = logging.getLogger(__name__)


def _batches(material: Material, start: int, stop: int) -> Iterator[Batch]:
    rng = np.random.default_rng(start)
    sources = [(Batches(material, size, pool, rng), count) for size, count, pool in CROPS]
    for step in range(start, stop):
        source, count = sources[step % 4 == 3]
        yield source.batch(count)


def _ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """The same batches, each made on another thread while the one before is in use."""
    with ThreadPoolExecutor(1) as worker:
        coming = worker.submit(next, batches, None)
        while batch := coming.result():
            coming = worker.submit(next, batches, None)
            yield batch


class Trainer:
    """One schedule of `steps`, which resumes from `checkpoint` where that exists."""

    def __init__(self, steps: int, checkpoint: Path) -> None:
        torch.manual_seed(0)
        torch.set_flush_denormal(True)
        self.steps, self.step, self._checkpoint = steps, 0, checkpoint
        self.model = Detector().to(memory_format=torch.channels_last)
        self.average = copy.deepcopy(self.model)
        """The running mean of the weights, which is what gets exported."""
        kernels = [p for p in self.model.parameters() if p.ndim == 4 and len(p) > 8]
        others = [p for p in self.model.parameters() if p.ndim < 4 or len(p) <= 8]
        self._optimisers = [
            (Muon(kernels, MUON_RATE, WEIGHT_DECAY), MUON_RATE),
            (torch.optim.AdamW(others, ADAM_RATE, (0.9, 0.99), weight_decay=0, fused=True), ADAM_RATE),
        ]
        self._parts = [self.model, self.average, *(optimiser for optimiser, _ in self._optimisers)]
        if checkpoint.exists():
            self.step, states = torch.load(checkpoint)
            for part, state in zip(self._parts, states, strict=True):
                part.load_state_dict(state)

    def _save(self) -> None:
        with replacing(self._checkpoint) as draft, draft.open("wb") as file:
            torch.save((self.step, [part.state_dict() for part in self._parts]), file)

    def _learn(self, batch: Batch) -> list[float]:
        features, boxes, unlabelled_below = map(torch.from_numpy, batch)
        with fast_floats():
            output = self.model(features.contiguous(memory_format=torch.channels_last))
        losses = detection_loss(output, features.shape[2:], boxes, unlabelled_below)
        self.model.zero_grad()
        (losses[0] + losses[1]).backward()
        self.step += 1
        share = min(self.step / WARM_UP_STEPS, 1, (1.005 - self.step / self.steps) / DECAY_SHARE)
        for optimiser, rate in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
        if self.step % 10 == 0 or self.step == self.steps:
            for mean, now in zip(self.average.state_dict().values(), self.model.state_dict().values(), strict=True):
                if mean.is_floating_point():
                    mean.lerp_(now, min(1, 10 / min(AVERAGE_STEPS, self.step / 12)))
        return [loss.item() for loss in losses]

    def run(self, material: Material) -> None:
        batches, threads = _batches(material, self.step, self.steps), torch.get_num_threads()
        if threads > 1:  # making batches is a quarter of the work, and gains more from a core than PyTorch does
            batches = _ahead(batches)
            torch.set_num_threads(threads - 1)
        losses, started = [], time.perf_counter()
        for batch in batches:
            losses.append(self._learn(batch))
            if self.step % CHECKPOINT_STEPS == 0 or self.step == self.steps:
                self._save()
                each = (time.perf_counter() - started) / len(losses)
                report = "step %d of %d: score loss %.3f, box loss %.3f, %.3f s a step"
                log.info(report, self.step, self.steps, *np.mean(losses, 0), each)
                losses, started = [], time.perf_counter()
        torch.set_num_threads(threads)
