"""Which cells answer for which object, and what their answers cost."""

import torch
from torch import Tensor
from torch.nn import functional

from trackswitch.lab.net.batches import Batch
from trackswitch_models.net import STRIDES, cells

CELLS_PER_OBJECT = 5
BOX_WEIGHT = 2.0
COARSE_FROM, FINE_UP_TO = 30, 72
"""Roots of an object's area, in pixels, for which the coarse and the fine cells may answer."""


def _overlaps(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU of boxes laid out as (4, ...)."""

    def area(low: Tensor, high: Tensor) -> Tensor:
        width, height = (high - low).clamp(min=0)
        return width * height

    shared = area(torch.maximum(a[:2], b[:2]), torch.minimum(a[2:], b[2:]))
    union = area(a[:2], a[2:]) + area(b[:2], b[2:]) - shared + 1e-6
    hull = area(torch.minimum(a[:2], b[:2]), torch.maximum(a[2:], b[2:])) + 1e-6
    return shared / union, shared / union - (hull - union) / hull


@torch.no_grad()
def _assign(boxes: Tensor, logits: Tensor, truth: Tensor, grid: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each object takes the central cells that already answer best for it. Gives objects, cells and weights."""
    image, label = truth[:, 6].long(), truth[:, 4].long()
    size, centre = truth[:, 2:4] - truth[:, :2], (truth[:, :2] + truth[:, 2:4]) / 2
    spread = torch.maximum(0.25 * size[:, :, None], 0.55 * grid[2])
    distance = ((grid[:2] - centre[:, :, None]) / spread).square().sum(1)
    root = size.prod(1, keepdim=True).sqrt()
    distance += 99 * torch.where(grid[2] == STRIDES[0], root > FINE_UP_TO, root < COARSE_FROM)
    distance, cell = distance.topk(16, largest=False)
    fit = _overlaps(boxes[image[:, None], :, cell].permute(2, 0, 1), truth[:, :4].T[:, :, None])[0]
    score = logits[image[:, None], label[:, None], cell].sigmoid()
    merit = (fit + 0.05) ** 3 * (score + 0.02) ** 0.4 * (-0.3 * distance).exp() * (distance < 4.5)
    merit, best = merit.topk(CELLS_PER_OBJECT)
    cell, weight = cell.gather(1, best), merit / (merit[:, :1] + 1e-12)
    # A contested cell goes to the object that needs it most.
    claim, slot = weight + merit, image[:, None] * grid.shape[1] + cell
    strongest = torch.zeros(len(boxes) * grid.shape[1]).scatter_reduce(0, slot.flatten(), claim.flatten(), "amax")
    won = (claim >= strongest[slot]) & (weight > 0.05)
    return won.nonzero()[:, 0], cell[won], weight[won]


@torch.no_grad()
def _known(boxes: Tensor, ignored: Tensor, unlabelled_below: Tensor, grid: Tensor) -> Tensor:
    """(B, 2, cells): false where an unlabelled or doubtful object could be what a cell sees."""
    known = (boxes[:, 3] - boxes[:, 1])[:, None] >= unlabelled_below[:, :, None]
    image, label = ignored[:, 6].long(), ignored[:, 4].long()
    inside = ((grid[:2] > ignored[:, :2, None] - 3) & (grid[:2] < ignored[:, 2:4, None] + 3)).all(1)
    doubts = torch.zeros(known.shape).index_put_((image, label), inside.float(), accumulate=True)
    return (known | (unlabelled_below[:, :, None] == 0)) & (doubts == 0)


def detection_loss(output: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """The quality focal loss, whose target is the box's IoU, and the generalised-IoU loss."""
    height, width = batch.features.shape[2:]
    grid, rows = torch.from_numpy(cells(2 * height, 2 * width)).T, torch.from_numpy(batch.boxes)
    boxes, logits = torch.cat([grid[:2] - output[:, :2], grid[:2] + output[:, 2:4]], 1), output[:, 4:]
    truth = rows[rows[:, 5] > 0]
    which, cell, weight = _assign(boxes, logits, truth, grid)
    image, label = truth[which, 6].long(), truth[which, 4].long()
    fit, generalised = _overlaps(boxes[image, :, cell].T, truth[which, :4].T)
    target, known = (
        torch.zeros(logits.shape),
        _known(boxes, rows[rows[:, 5] == 0], torch.from_numpy(batch.unlabelled_below), grid),
    )
    target[image, label, cell] = fit.detach().clamp(min=0.1) * weight**0.25
    known[image, :, cell] = True
    surprise = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    focus = (logits.sigmoid() - target).abs() ** 1.5
    total = weight.sum().clamp(min=8)
    return (surprise * focus * known).sum() / total, BOX_WEIGHT * ((1 - generalised) * weight).sum() / total
