"""The network, and its export. Plain 3x3 convolutions in multiples of eight channels are what CPUs run fastest."""

import copy
import io
import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from trackswitch.store.files import replacing
from trackswitch_kernels.net import CHANNELS
from trackswitch_models.net import CLASSES, FORMAT, STRIDES


def _conv(inputs: int, outputs: int, stride: int = 1, size: int = 3, active: bool = True) -> nn.Sequential:
    layers = [nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)]
    return nn.Sequential(*layers, *([nn.ReLU(inplace=True)] if active else []))


class _Residual(nn.Module):
    def __init__(self, channels: int, inner: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(_conv(channels, inner), _conv(inner, channels, active=False))
        nn.init.constant_(self.branch[1][1].weight, 0.3)

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.branch(x)).relu_()


class Detector(nn.Module):
    """Features (B, 8, H / 2, W / 2) to (B, 6, cells), as `trackswitch_models.net.decode` reads it."""

    def __init__(self) -> None:
        super().__init__()
        units = torch.tensor([[2.0 * stride] * 4 + [1.0] * len(CLASSES) for stride in STRIDES])
        self.register_buffer("units", units[..., None], persistent=False)
        self.down8 = nn.Sequential(_conv(CHANNELS, 16, 2), _conv(16, 32, 2), _Residual(32, 32))
        self.down16 = nn.Sequential(_conv(32, 96, 2), _Residual(96, 48), _Residual(96, 48))
        self.down32 = nn.Sequential(_conv(96, 160, 2), _Residual(160, 96), _Residual(160, 96), _conv(160, 96, size=1))
        self.up16 = _conv(96, 64)
        self.narrow = _conv(64, 32, size=1)
        self.up8 = _conv(32, 32)
        self.heads = nn.ModuleList(
            nn.Sequential(_conv(width, width, size=1), nn.Conv2d(width, 4 + len(CLASSES), 1)) for width in (32, 64)
        )
        for head in self.heads:
            nn.init.normal_(head[1].weight, std=0.01)
            head[1].bias.data = torch.tensor([0.6, 0.9, 0.6, 0.9, -4, -4])
        self.double_size = nn.Upsample(scale_factor=2)

    def forward(self, features: Tensor) -> Tensor:
        at8 = self.down8(features)
        at16 = self.down16(at8)
        at16 = self.up16(at16 + self.double_size(self.down32(at16)))
        at8 = self.up8(at8 + self.double_size(self.narrow(at16)))
        outputs = []
        for (hidden, last), level, units in zip(self.heads, (at8, at16), self.units.unbind(), strict=True):
            level = hidden(level).float()
            with torch.autocast("cpu", enabled=False):  # or a box's sides would move in whole pixels
                outputs.append(last(level).flatten(2) * units)
        return torch.cat(outputs, 2)


def export(model: Detector, path: Path) -> None:
    """ONNX for any picture size, with batch normalisation folded into the convolutions."""
    frozen, buffer = copy.deepcopy(model).eval().to(memory_format=torch.contiguous_format), io.BytesIO()
    axes = {"features": {2: "half_height", 3: "half_width"}, "cells": {2: "cells"}}
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            frozen, (torch.zeros(1, CHANNELS, 144, 192),), buffer, dynamo=False, opset_version=17,
            input_names=["features"], output_names=["cells"], dynamic_axes=axes,
        )  # fmt: skip
    graph = onnx.load_from_string(buffer.getvalue())
    onnx.helper.set_model_props(graph, {"format": FORMAT})
    with replacing(path) as draft:
        draft.write_bytes(graph.SerializeToString())
