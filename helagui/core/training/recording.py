"""A step recorded once as a CUDA graph, and then replayed.

A step is a thousand small kernels, which Python launches more slowly than a GPU runs them.
"""

from collections.abc import Callable

import torch
from torch import Tensor

REHEARSALS = 3
"""Steps taken in the usual way first, in which cuDNN chooses and optimisers make their state."""


Step = Callable[..., Tensor | None]


class Recording:
    def __init__(self, stream: torch.cuda.Stream, pool: "torch.cuda._POOL_HANDLE") -> None:
        """Recordings that take turns may share a stream and a pool of memory."""
        self._stream, self._pool = stream, pool
        self._rehearsed = 0
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, step: Step, *inputs: Tensor) -> Tensor | None:
        """`step` must never wait for the device, and must do the same operations every time."""
        if self._rehearsed < REHEARSALS:
            self._rehearsed += 1
            return self._rehearse(step, *inputs)
        if self._graph is None:
            self._inputs, graph = [given.clone() for given in inputs], torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, self._pool, self._stream, "thread_local"):
                self._output = step(*self._inputs)
            self._graph = graph
        for recorded, given in zip(self._inputs, inputs, strict=True):
            recorded.copy_(given)
        self._graph.replay()
        return None if self._output is None else self._output.clone()

    def _rehearse(self, step: Step, *inputs: Tensor) -> Tensor | None:
        """On the stream that will record, as autograd remembers where each gradient is added."""
        usual = torch.cuda.current_stream()
        self._stream.wait_stream(usual)
        with torch.cuda.stream(self._stream):
            output = step(*inputs)
        usual.wait_stream(self._stream)
        return output
