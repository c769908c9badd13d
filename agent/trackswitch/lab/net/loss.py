"""Which cells answer for which object, and what their answers cost."""

import torch
from torch import Tensor
from torch.nn import functional

from trackswitch_models.net import STRIDES, cells

CELLS_PER_OBJECT = 5
BOX_WEIGHT = 2.0
COARSE_FROM, FINE_UP_TO = 30, 72
"""Roots of an object's area, in pixels, for which the coarse and the fine cells may answer."""


def _overlaps(boxes: Tensor, slots: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU between each of N labels and its (N, K) rows of `boxes`."""

    def area(low: Tensor, high: Tensor) -> Tensor:
        width, height = (high - low).clamp(min=0)
        return width * height

    a, b = boxes.index_select(0, slots.flatten()).T.unflatten(1, slots.shape), truth[:, :4].T[:, :, None]
    shared = area(torch.maximum(a[:2], b[:2]), torch.minimum(a[2:], b[2:]))
    union = area(a[:2], a[2:]) + area(b[:2], b[2:]) - shared + 1e-6
    hull = area(torch.minimum(a[:2], b[:2]), torch.maximum(a[2:], b[2:])) + 1e-6
    return shared / union, shared / union - (hull - union) / hull


def _greatest(values: Tensor, slots: Tensor, count: int) -> Tensor:
    """For each of `count` slots, the greatest of the values given for it, or 0."""
    return values.new_zeros(count).scatter_reduce(0, slots.flatten(), values.flatten(), "amax")


@torch.no_grad()
def _assign(boxes: Tensor, logits: Tensor, truth: Tensor, grid: Tensor) -> tuple[Tensor, Tensor]:
    """Each object takes the central cells that already answer best for it. Gives their rows and weights."""
    image, label = truth[:, 6:7].long(), truth[:, 4:5].long()
    size, centre = truth[:, 2:4] - truth[:, :2], (truth[:, :2] + truth[:, 2:4]) / 2
    spread = torch.maximum(0.25 * size[:, :, None], 0.55 * grid[2])
    distance = ((grid[:2] - centre[:, :, None]) / spread).square().sum(1)
    root = (size[:, :1] * size[:, 1:]).sqrt()
    distance += 99 * torch.where(grid[2] == STRIDES[0], root > FINE_UP_TO, root < COARSE_FROM)
    distance, cell = distance.topk(16, largest=False)
    slots = image * grid.shape[1] + cell
    fit, score = _overlaps(boxes, slots, truth)[0], logits[slots, label].sigmoid()
    merit = (fit + 0.05) ** 3 * (score + 0.02) ** 0.4 * (-0.3 * distance).exp() * (distance < 4.5) * truth[:, 5:6]
    merit, best = merit.topk(CELLS_PER_OBJECT)
    slots, weight = slots.gather(1, best), merit / (merit[:, :1] + 1e-12)
    claim = weight + merit  # a contested cell goes to the object that needs it most
    return slots, weight * (claim >= _greatest(claim, slots, len(boxes))[slots]) * (weight > 0.05)


@torch.no_grad()
def _known(boxes: Tensor, truth: Tensor, unlabelled_below: Tensor, grid: Tensor) -> Tensor:
    """(B * cells, 2): false where an unlabelled or doubtful object could be what a cell sees."""
    heights, limits = (boxes[:, 3] - boxes[:, 1]).view(len(unlabelled_below), 1, -1), unlabelled_below[:, :, None]
    inside = ((grid[:2] > truth[:, :2, None] - 3) & (grid[:2] < truth[:, 2:4, None] + 3)).all(1) * (1 - truth[:, 5:6])
    doubts = inside.new_zeros(limits.numel(), grid.shape[1]).index_add(
        0, (2 * truth[:, 6] + truth[:, 4]).long(), inside
    )
    known = (heights >= limits) | (limits == 0)
    return (known & (doubts.view(known.shape) == 0)).transpose(1, 2).flatten(0, 1)


def detection_loss(
    output: Tensor, half_size: torch.Size, truth: Tensor, unlabelled_below: Tensor
) -> tuple[Tensor, Tensor]:
    """The quality focal loss, whose target is the box's IoU, and the generalised-IoU loss. The labels are a Batch's."""
    grid = torch.from_numpy(cells(2 * half_size[0], 2 * half_size[1])).T.contiguous()
    boxes = torch.cat([grid[:2] - output[:, :2], grid[:2] + output[:, 2:4]], 1).transpose(1, 2).flatten(0, 1)
    logits = output[:, 4:].transpose(1, 2).flatten(0, 1)
    slots, weight = _assign(boxes, logits, truth, grid)
    fit, generalised = _overlaps(boxes, slots, truth)
    quality = fit.detach().clamp(min=0.1) * weight**0.25
    target = _greatest(quality, 2 * slots + truth[:, 4:5].long(), logits.numel()).view(logits.shape)
    known = _known(boxes, truth, unlabelled_below, grid) | (target > 0).any(1, keepdim=True)
    surprise = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    focus = (logits.sigmoid() - target).abs() ** 1.5
    total = weight.sum().clamp(min=8)
    return (surprise * focus * known).sum() / total, BOX_WEIGHT * ((1 - generalised) * weight).sum() / total
