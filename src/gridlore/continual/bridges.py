"""Maps from the way that passages put things to the way that descriptions do.

A prototype learns from its own record's passages. These maps are shared by all records and aim at their
descriptions, so what common records teach also serves those with few examples or none.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gridlore.continual.encoder import Vectors
from gridlore.continual.ngrams import Terms
from gridlore.continual.vectors import unit


@dataclass(frozen=True)
class Bridges:
    """One map from the semantic view, and one from stems.

    Attributes:
        semantic: Shape (width, width). A text's image times a description is a logit.
        stems: The columns of the stems that have a meaning, in order.
        meanings: What each of those says of the description, shape (stems, width).
    """

    semantic: Vectors
    stems: NDArray[np.int64]
    meanings: Vectors

    def matches(self, semantic: Vectors, terms: Terms, descriptions: Vectors) -> list[Vectors]:
        """Return how well each text fits each description, by each map. Shapes (texts, records)."""
        logits = semantic @ self.semantic @ descriptions.T
        meant = unit(stressed(terms)[:, self.stems] @ self.meanings)
        return [(logits - logits.mean(axis=1, keepdims=True)) / 20, meant @ descriptions.T]


def stressed(terms: Terms) -> sparse.csr_array:
    """Return each text's stems, of which the first count up to three times."""
    return terms.stems + 2 * terms.leads
