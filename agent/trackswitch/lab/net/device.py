"""Where training runs: on a CUDA GPU if there is one, and in bfloat16 wherever that is fast."""

from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
WARM_UP_CALLS = 3


def fast_floats(device: str = DEVICE) -> torch.autocast:
    """A processor without bfloat16 would emulate it, which is slower than float32."""
    native = device == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device, torch.bfloat16, enabled=native, cache_enabled=False)


class _Replayed:
    """A function recorded as a CUDA graph, once for each shape of its first argument."""

    def __init__(self, function: Callable[..., Tensor]) -> None:
        self._function, self._stream = function, torch.cuda.Stream()
        self._calls: Counter[torch.Size] = Counter()
        self._graphs: dict[torch.Size, tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor]] = {}

    def __call__(self, *arguments: Tensor) -> Tensor:
        shape = arguments[0].shape
        self._calls[shape] += 1
        if self._calls[shape] <= WARM_UP_CALLS:
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                result = self._function(*arguments)
            torch.cuda.synchronize()
            return result
        if shape not in self._graphs:
            graph, inputs = torch.cuda.CUDAGraph(), [argument.clone() for argument in arguments]
            with torch.cuda.graph(graph, stream=self._stream):
                self._graphs[shape] = graph, inputs, self._function(*inputs)
        graph, inputs, result = self._graphs[shape]
        for recorded, argument in zip(inputs, arguments, strict=True):
            recorded.copy_(argument)
        graph.replay()
        return result.clone()


def replayed(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """So small a net leaves a GPU waiting for Python. No shape in `function` may depend on a tensor's values."""
    return _Replayed(function) if DEVICE == "cuda" else function
