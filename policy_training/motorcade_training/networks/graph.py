"""The k-nearest-neighbour graph of a team, and its auto-encoder (eqs. 6 to 9 of the DCN paper)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_FAR = 1e6


def knn_graph(positions: Tensor, present: Tensor, neighbours: int) -> Tensor:
    """Undirected adjacency (worlds, agents, agents) with self-loops; absent agents have no edge."""
    order = torch.arange(positions.shape[1], device=positions.device)
    itself = (order[:, None] == order).float()
    pairs = present.float()[:, :, None] * present.float()[:, None]
    offsets = positions[:, :, None] - positions[:, None]
    # The small ramp breaks ties in the same way in every runtime.
    distances = (offsets * offsets).sum(-1) + 1e-5 * order + _FAR * (1 - pairs + itself)
    nearer = (distances[:, :, None, :] < distances[:, :, :, None]).float().sum(-1)
    chosen = (nearer < neighbours).float()
    return (chosen + chosen.transpose(1, 2) + itself).clamp(max=1.0) * pairs


class GraphAutoEncoder(nn.Module):
    """Two graph convolutions encode; an inner product decodes."""

    def __init__(self, features: int, hidden: int, embedding: int) -> None:
        super().__init__()
        self.first = nn.Linear(features, hidden, bias=False)
        self.second = nn.Linear(hidden, embedding, bias=False)

    def forward(self, features: Tensor, adjacency: Tensor) -> Tensor:
        """Embeddings (worlds, agents, embedding)."""
        scale = adjacency.sum(-1).clamp(min=1.0).rsqrt()
        normalised = scale[:, :, None] * adjacency * scale[:, None]
        return normalised @ self.second(torch.relu(normalised @ self.first(features)))

    def loss(self, features: Tensor, adjacency: Tensor, present: Tensor) -> Tensor:
        """Cross entropy between the graph and its reconstruction, over pairs that are present."""
        embeddings = self(features, adjacency)
        pairs = (present[:, :, None] & present[:, None]).float()
        logits = embeddings @ embeddings.transpose(1, 2)
        total = functional.binary_cross_entropy_with_logits(
            logits, adjacency, pairs, reduction="sum"
        )
        return total / pairs.sum().clamp(min=1.0)
