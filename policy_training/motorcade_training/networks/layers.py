"""Layers that several learners' networks are built from."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn


class StackedLinear(nn.Module):
    """Several linear layers of one shape, applied in one product."""

    def __init__(self, copies: int, inputs: int, outputs: int, *, start_equal: bool) -> None:
        super().__init__()
        bound = inputs**-0.5
        drawn = torch.empty(1 if start_equal else copies, inputs + 1, outputs).uniform_(
            -bound, bound
        )
        drawn = drawn.expand(copies, -1, -1)
        self.weight = nn.Parameter(drawn[:, 1:].clone())
        self.bias = nn.Parameter(drawn[:, :1].clone())

    def forward(self, rows: Tensor) -> Tensor:
        """(copies, rows, inputs), or (rows, inputs) for all alike, to (copies, rows, outputs)."""
        return torch.baddbmm(self.bias, rows.expand(len(self.weight), -1, -1), self.weight)


def perceptron(sizes: Sequence[int], copies: int | None = None) -> nn.Sequential:
    """Linear layers with ReLU between them; `StackedLinear` ones if there are `copies`."""
    layers: list[nn.Module] = []
    for size in itertools.pairwise(sizes):
        linear = StackedLinear(copies, *size, start_equal=False) if copies else nn.Linear(*size)
        layers += [linear, nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])
