"""Laws and learned relations, as sums of products that should be zero."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridlore.detector.default.checks.base import Checks, Floats, Indices, Moment, Symptom, indices, starts
from gridlore.detector.default.checks.terms import ONE, Gate, TermTable


class Product(NamedTuple):
    """A weight times one or two terms. The tolerance is at least the share ``slack`` of its size."""

    weight: float
    first: int
    second: int = ONE
    slack: float = 0.0


@dataclass(frozen=True)
class Relation:
    """Products that add up to zero. The first is that of the signal which the relation is about.

    Attributes:
        floor: The least tolerance, in the unit of the sum.
        blame: Each involved signal's share of the blame.
        pool: Names the relations of the same form, whose tolerances stand in where this one seldom applies.
    """

    products: Sequence[Product]
    symptom: Symptom
    floor: float
    blame: dict[int, float]
    gate: Gate = ()
    pool: str = ""


@dataclass(frozen=True)
class Sums(Checks):
    """Relations as flat arrays. ``start`` says where each one's products begin."""

    weight: Floats
    first: Indices
    second: Indices
    slack: Floats
    start: Indices
    gate: Indices
    symptom: Indices
    blamed: Indices  # shape (2, members): a relation, and a signal in it
    share: Floats

    @staticmethod
    def pack(relations: Sequence[Relation], table: TermTable) -> "Sums":
        """Return some relations, at least one."""
        weight, first, second, slack = np.array(
            [p for relation in relations for p in relation.products]
        ).T.copy()
        members = [(row, signal) for row, relation in enumerate(relations) for signal in relation.blame]
        return Sums(
            signal=indices([relation.products[0].first for relation in relations]),
            weight=weight,
            first=indices(first),
            second=indices(second),
            slack=slack,
            start=starts([relation.products for relation in relations]),
            gate=indices([table.gate(relation.gate) for relation in relations]),
            symptom=indices([relation.symptom for relation in relations]),
            blamed=indices(members).T.copy(),
            share=np.array([relations[row].blame[signal] for row, signal in members]),
        )

    def products(self, terms: Floats) -> Floats:
        return self.weight * terms.take(self.first, axis=-1) * terms.take(self.second, axis=-1)

    def sums(self, products: Floats) -> Floats:
        return np.add.reduceat(products, self.start, axis=-1)

    def symptoms(self) -> NDArray[Any]:
        return self.symptom

    def members(self) -> tuple[Indices, Indices, Floats]:
        return self.blamed[0], self.blamed[1], self.share

    def expected(self, check: int, signal: int, moment: Moment) -> float:
        """Take one Newton step, which is exact unless the signal is squared."""
        total = slope = 0.0
        term = moment.terms.item
        for weight, first, second in self._listed[check]:
            total += weight * term(first) * term(second)
            if signal in (first, second):
                slope += weight * (term(second) * (first == signal) + term(first) * (second == signal))
        return term(signal) - total / slope if slope else np.nan

    @cached_property
    def _listed(self) -> list[list[tuple[float, int, int]]]:
        products = list(zip(self.weight.tolist(), self.first.tolist(), self.second.tolist(), strict=True))
        ends = [*self.start[1:], len(products)]
        return [products[start:end] for start, end in zip(self.start, ends, strict=True)]
