"""Behaviour records as points on the unit sphere (K-TRACE-CP paper, equations 5 and 9)."""

from torch import Tensor, nn
from torch.nn import functional

from gridlore.detector.networks.fusion import TEMPERATURE


class PrototypeEncoder(nn.Module):
    """Equation 5: turns encoded records of shape (records, inputs) into unit vectors."""

    def __init__(self, inputs: int = 10, hidden: int = 32, embedding: int = 32) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, embedding))

    def forward(self, records: Tensor) -> Tensor:
        return functional.normalize(self.layers(records), dim=-1)


def prototype_logits(embeddings: Tensor, prototypes: Tensor, temperature: float = TEMPERATURE) -> Tensor:
    """Equation 9, for unit vectors. Returns shape (batch, records)."""
    return embeddings @ prototypes.T / temperature
