"""Telling a record that is too new to have examples from one that is merely never seen."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from gridlore.continual.encoder import Vectors
from gridlore.knowledge.record import Record
from gridlore.knowledge.release import Example

# Logits granted to a new record without examples. It is rarely the answer, but it is the one that a user
# cannot be expected to know.
_NEW_BONUS = 0.5
_MOST_EXPOSURE = 0.05  # of a new record. A release's own examples are often written after its records.


def exposures(records: Sequence[Record], examples: Sequence[Example], created: Mapping[str, str]) -> Vectors:
    """Return the share of the examples that were written since each record was, and 1 where nobody knows.

    Args:
        created: When records and examples were written, by their identities, in ISO 8601.
    """
    dates = sorted(created[example.identity] for example in examples if created.get(example.identity))
    earlier = [bisect_left(dates, created.get(record.identity, "")) for record in records]
    return np.array([1 - count / max(1, len(examples)) for count in earlier], np.float32)


def bonuses(examples: NDArray[np.int64], exposure: Vectors) -> Vectors:
    """Return the logits that each record is granted, given how many examples it has."""
    unexampled, new = examples == 0, exposure <= _MOST_EXPOSURE
    # Where no record has examples, a new one is at no disadvantage and needs no help.
    return (_NEW_BONUS * (unexampled & new) * (1 - unexampled.mean())).astype(np.float32)
