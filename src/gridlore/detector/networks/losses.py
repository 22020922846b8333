"""The training objectives of the K-TRACE-CP paper (equations 10, 11, 19 and 20)."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from gridlore.detector.networks.fusion import TEMPERATURE
from gridlore.detector.networks.graph import GraphOutput
from gridlore.detector.networks.prototypes import prototype_logits

ANOMALY_MARGIN = 0.35
ANOMALY_PAIRS = 64
PROTOTYPE_MARGIN = 1.0


@dataclass(frozen=True)
class Objective:
    """The weight of each loss beside detection, whose weight is 1. The defaults are equation 11."""

    family: float = 0.25
    prototype: float = 0.30
    anomaly_ranking: float = 0.12
    alignment: float = 0.0
    prototype_ranking: float = 0.0
    temperature: float = TEMPERATURE

    def loss(
        self, output: GraphOutput, prototypes: Tensor, attack: Tensor, family: Tensor, record: Tensor
    ) -> Tensor:
        """Return a batch's loss. ``attack`` holds 0.0 or 1.0; ``family`` and ``record`` hold indices."""
        logits = prototype_logits(output.embedding, prototypes, self.temperature)
        terms = (
            (self.family, lambda: functional.cross_entropy(output.family, family)),
            (self.prototype, lambda: functional.cross_entropy(logits, record)),
            (self.anomaly_ranking, lambda: anomaly_ranking_loss(output.anomaly.sigmoid(), attack)),
            (self.alignment, lambda: 1 - (output.embedding * prototypes[record]).sum(dim=1).mean()),
            (self.prototype_ranking, lambda: prototype_ranking_loss(logits, record)),
        )
        return detection_loss(output.anomaly, attack) + sum(
            weight * term() for weight, term in terms if weight
        )


EQUATION_11 = Objective()


def detection_loss(logits: Tensor, attack: Tensor) -> Tensor:
    """Binary cross-entropy, the whole objective of the sequence expert."""
    return functional.binary_cross_entropy_with_logits(logits, attack)


def anomaly_ranking_loss(scores: Tensor, attack: Tensor) -> Tensor:
    """Equation 10, on probabilities in a shuffled batch's order. Zero when either class is absent."""
    positive, negative = scores[attack > 0.5], scores[attack <= 0.5]
    pairs = min(len(positive), len(negative), ANOMALY_PAIRS)
    if not pairs:
        return scores.new_zeros(())
    return torch.relu(ANOMALY_MARGIN - positive[:pairs, None] + negative[None, :pairs]).mean()


def prototype_ranking_loss(logits: Tensor, record: Tensor) -> Tensor:
    """Equation 19: the right record's logit must beat its hardest rival's by a margin."""
    target = record[:, None]
    hardest = logits.scatter(1, target, -torch.inf).max(dim=1).values
    return torch.relu(PROTOTYPE_MARGIN - logits.gather(1, target)[:, 0] + hardest).mean()
