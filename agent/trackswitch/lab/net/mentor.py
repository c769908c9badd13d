"""Feature distillation: the net also learns to predict what a large pretrained model makes of each photograph.

A few thousand photographs with boxes say little about all that is not a person. This gives every cell a lesson.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Dinov2Model

from trackswitch.lab.net.device import DEVICE, fast_floats

MENTOR = "facebook/dinov2-small"
WIDTH, PATCH, STRIDE = 384, 14, 16
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Mentor:
    def __init__(self) -> None:
        self._model = Dinov2Model.from_pretrained(MENTOR).eval().to(DEVICE)
        self._mean, self._deviation = (255 * torch.tensor(v, device=DEVICE)[:, None, None] for v in (MEAN, DEVIATION))

    @torch.no_grad()
    def __call__(self, pictures: Tensor) -> Tensor:
        """uint8 BGR (B, H, W, 3) to (B, WIDTH, H / 16, W / 16), less what all the cells have in common."""
        rows, columns = pictures.shape[1] // STRIDE, pictures.shape[2] // STRIDE
        pixels = (pictures.permute(0, 3, 1, 2).flip(1) - self._mean) / self._deviation
        with fast_floats():
            shown = functional.interpolate(pixels, (rows * PATCH, columns * PATCH), mode="bilinear")
            patches = self._model(shown).last_hidden_state[:, 1:].float()
        return (patches - patches.mean((0, 1))).unflatten(1, (rows, columns)).permute(0, 3, 1, 2)


class Mimic(nn.Module):
    """From the net's features at stride 16 to the mentor's. It is no part of the exported net."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(channels, 256, 1), nn.ReLU(), nn.Conv2d(256, WIDTH, 1))

    def forward(self, features: Tensor, hints: Tensor) -> Tensor:
        """The mean cosine distance, over the first samples of the batch, which are those that have hints."""
        return 1 - functional.cosine_similarity(self.layers(features[: len(hints)]).float(), hints).mean()
