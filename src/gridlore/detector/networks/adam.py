"""Adam through torch's functional interface.

``torch.optim.Adam`` imports torch's compiler when it is built, which takes seconds.
"""

from collections.abc import Iterable

import torch
from torch.optim.adam import adam


class Adam:
    """The same steps as ``torch.optim.AdamW`` with its default betas and epsilon."""

    def __init__(self, parameters: Iterable[torch.Tensor], weight_decay: float = 0.0) -> None:
        self._weight_decay = weight_decay
        # For each parameter: the running mean of its gradient and of the square, and its count of steps.
        self._states = [
            (
                weight,
                torch.zeros_like(weight),
                torch.zeros_like(weight),
                torch.zeros((), device=weight.device),
            )
            for weight in parameters
        ]

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """Move each parameter that has a gradient, and clear that gradient."""
        moving = [(*state, state[0].grad) for state in self._states if state[0].grad is not None]
        if not moving:
            return
        weights, means, squares, counts, gradients = map(list, zip(*moving, strict=True))
        adam(
            weights, gradients, means, squares, [], counts,
            fused=True, decoupled_weight_decay=True, amsgrad=False, maximize=False,
            beta1=0.9, beta2=0.999, eps=1e-8, lr=learning_rate, weight_decay=self._weight_decay,
        )  # fmt: skip
        for weight in weights:
            weight.grad = None
