"""The training loop, with checkpoints."""

import copy
import logging
import time
from contextlib import closing
from pathlib import Path

import torch
from torch import Tensor

from trackswitch.lab.net.device import DEVICE, fast_floats, replayed
from trackswitch.lab.net.feed import feed
from trackswitch.lab.net.loss import detection_loss
from trackswitch.lab.net.material import Material
from trackswitch.lab.net.mentor import Mentor, Mimic
from trackswitch.lab.net.model import Detector
from trackswitch.lab.net.muon import Muon
from trackswitch.store.files import replacing

MUON_RATE, ADAM_RATE, WEIGHT_DECAY = 0.02, 0.004, 0.02
MIMIC_WEIGHT = 2.0
WARM_UP_STEPS = 100
DECAY_SHARE = 0.7
"""The last part of the schedule, over which the rates fall to nothing, and the mentor's say to a fifth."""
AVERAGE_STEPS = 400
CHECKPOINT_STEPS = 500

log = logging.getLogger(__name__)


class Trainer:
    """One schedule of `steps`, which resumes from `checkpoint` where that exists."""

    def __init__(self, steps: int, checkpoint: Path) -> None:
        torch.manual_seed(0)
        torch.set_flush_denormal(True)
        torch.backends.cudnn.benchmark = True
        self.steps, self.step, self._checkpoint = steps, 0, checkpoint
        self.model = Detector().to(DEVICE, memory_format=torch.channels_last)
        self.average = copy.deepcopy(self.model)
        """The running mean of the weights, which is what gets exported."""
        self._mimic = Mimic(self.model.width).to(DEVICE, memory_format=torch.channels_last)
        self._mimic_weight = torch.tensor(MIMIC_WEIGHT, device=DEVICE)
        self._share = torch.zeros((), device=DEVICE)
        weights = [*self.model.parameters(), *self._mimic.parameters()]
        kernels = [p for p in weights if p.ndim == 4 and len(p) > 8]
        others = [p for p in weights if p.ndim < 4 or len(p) <= 8]
        adam = torch.optim.AdamW(others, self._share, (0.9, 0.99), weight_decay=0, fused=True, capturable=True)
        self._optimisers = [(Muon(kernels, self._share, WEIGHT_DECAY), MUON_RATE), (adam, ADAM_RATE)]
        self._parts = [self.model, self.average, self._mimic, *(optimiser for optimiser, _ in self._optimisers)]
        self._descend = replayed(self._descend_once)
        if checkpoint.exists():
            self.step, states = torch.load(checkpoint, DEVICE)
            for part, state in zip(self._parts, states, strict=True):
                part.load_state_dict(state)

    def _save(self) -> None:
        with replacing(self._checkpoint) as draft, draft.open("wb") as file:
            torch.save((self.step, [part.state_dict() for part in self._parts]), file)

    def _descend_once(self, features: Tensor, boxes: Tensor, unlabelled_below: Tensor, *hints: Tensor) -> Tensor:
        with fast_floats():
            levels = self.model.encode(features.contiguous(memory_format=torch.channels_last))
            output = self.model.decode(*levels)
            mimicry = self._mimic(levels[1], *hints) if hints else output.new_zeros(())
        score, box = detection_loss(output, features.shape[2:], boxes, unlabelled_below)
        (score + box + self._mimic_weight * (0.2 + 0.8 * self._share) * mimicry).backward()
        for optimiser, rate in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate * self._share
            optimiser.step()
            optimiser.zero_grad()
        return torch.stack([score, box, mimicry]).detach()

    def learn(self, *tensors: Tensor) -> Tensor:
        """One step. Gives the losses of scores, boxes and mimicry."""
        self.step += 1
        self._share.fill_(min(self.step / WARM_UP_STEPS, 1, (1.005 - self.step / self.steps) / DECAY_SHARE))
        losses = self._descend(*tensors)
        if self.step % 10 == 0 or self.step == self.steps:
            means, latest = (
                [value for value in model.state_dict().values() if value.is_floating_point()]
                for model in (self.average, self.model)
            )
            torch._foreach_lerp_(means, latest, min(1, 10 / min(AVERAGE_STEPS, self.step / 12)))
        return losses

    def run(self, material: Material) -> None:
        if self.step >= self.steps:
            return
        mentor = replayed(Mentor()) if material.photos else None
        losses, started = [], time.perf_counter()
        with closing(feed(material)) as batches:
            while self.step < self.steps:
                *tensors, pictures = (torch.from_numpy(array).to(DEVICE) for array in next(batches))
                losses.append(self.learn(*tensors, *([mentor(pictures)] if mentor else [])))
                if self.step % CHECKPOINT_STEPS == 0 or self.step == self.steps:
                    self._save()
                    each = (time.perf_counter() - started) / len(losses)
                    report = "step %d of %d: losses of %.3f for scores, %.3f for boxes, %.3f for mimicry; %.3f s a step"
                    log.info(report, self.step, self.steps, *torch.stack(losses).mean(0).tolist(), each)
                    losses, started = [], time.perf_counter()
