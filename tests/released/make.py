"""Writes a file of each stored format, from simulated scenes: `python make.py 0.1.0`.

Run it with that release's code, its `lab` extra and PyTorch. The folder already holds site.toml and still.py.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

from trackswitch.lab.simulator import Scene, Walker, random_scene

SIZE = (192, 160)


def trackswitch(*words):
    subprocess.run([sys.executable, "-m", "trackswitch", *words], check=True)


def state_and_messages():
    from trackswitch.config import load
    from trackswitch.daemon import Daemon
    from trackswitch.subscribe import Subscriber

    bodies, counts = [], {}
    with Daemon(load("site.toml")) as daemon, Subscriber(daemon.addresses) as subscriber:
        while parts := subscriber.receive_raw(0.5 if daemon.ended else 30):
            kind = parts[0].split(b"/")[0]
            counts[kind] = counts.get(kind, 0) + 1
            if kind in (b"event", b"host") or counts[kind] % (5 if kind == b"status" else 20) == 0:
                bodies.append(parts[1] + b"\n")
    Path("messages.jsonl").write_bytes(b"".join(bodies))
    shutil.rmtree("state/control")
    for path in Path("state").glob("*.lock"):
        path.unlink()
    shutil.copy(Path(sys.modules["trackswitch"].__file__).parents[2] / "deploy/trackswitch.toml", "sample.toml")


def net():
    """The release's input, loss and export, around a body that is small enough to keep here."""
    import torch
    from torch import nn

    from trackswitch.lab.net import model
    from trackswitch.lab.net.batches import Batch
    from trackswitch.lab.net.loss import detection_loss
    from trackswitch_kernels.net import CHANNELS, net_input

    class Small(nn.Module):
        def __init__(self):
            super().__init__()
            self.fine = nn.Sequential(model._conv(CHANNELS, 8, 2), model._conv(8, 12, 2))
            self.coarse = nn.Sequential(model._conv(12, 16, 2), model._conv(16, 16), model._conv(16, 16))
            self.heads = nn.ModuleList(nn.Conv2d(width, 6, 1) for width in (12, 16))
            for head in self.heads:
                nn.init.normal_(head.weight, std=0.01)
                head.bias.data = torch.tensor([0.6, 0.9, 0.6, 0.9, -4, -4])

        def forward(self, features):
            levels = (fine := self.fine(features)), self.coarse(fine)
            return torch.cat([self.heads[i](level).flatten(2) * model._UNITS[i] for i, level in enumerate(levels)], 2)

    def planes(image):
        return np.ascontiguousarray(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)[..., [0, 2, 1]].transpose(2, 0, 1))

    samples = []
    for seed in range(24):
        scene = random_scene(seed, people=2, vehicles=0, size=SIZE, rate=5, seconds=4, scale=0.5, poles=0)
        images, truth = [planes(image) for image in scene.images()], scene.truth()
        background = np.median(images, 0).astype(np.uint8)
        for index in range(1, len(images)):
            features = np.empty((CHANNELS, SIZE[1] // 2, SIZE[0] // 2), np.float32)
            rows = truth[truth[:, 0] == index + 1]
            net_input(images[index], background, images[index - 1], features)
            corners = np.column_stack([rows[:, 2:4] - 1, rows[:, 2:4] - 1 + rows[:, 4:6]])
            samples.append((features, np.column_stack([corners, np.zeros(len(rows)), rows[:, 6]])))
    torch.manual_seed(0)
    torch.set_num_threads(1)
    small, rng, steps = Small(), np.random.default_rng(0), 1200
    optimiser = torch.optim.AdamW(small.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, total_steps=steps)
    for _ in range(steps):
        chosen = [samples[index] for index in rng.integers(len(samples), size=8)]
        boxes = np.vstack([np.column_stack([rows, np.full(len(rows), i)]) for i, (_, rows) in enumerate(chosen)])
        batch = Batch(np.stack([one for one, _ in chosen]), boxes.astype(np.float32), np.zeros((8, 2), np.float32))
        optimiser.zero_grad()
        sum(detection_loss(small(torch.from_numpy(batch.features)), batch)).backward()
        optimiser.step()
        schedule.step()
    model.export(small, Path("net.onnx"))


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    walker = Walker([(3, -0.1, 0.85), (8, 1.1, 0.85)])
    Scene([walker], size=SIZE, rate=10, seconds=10, scale=0.35, noise=0.5).write_sequence(Path("walk"))
    trackswitch("bench", "walk", "--out", "bench", "--trackers", "still:Still,cc", "--versions", "gain=0.5", "--jobs=1")
    Path("bench/report.html").unlink()  # it is only ever written
    state_and_messages()
    net()
    trackswitch("train", "walk", "--out", "selector", "--excerpts=5", "--scenes=5", "--jobs=1")
