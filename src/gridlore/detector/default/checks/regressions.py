"""Relations learned from normal operation alone: each signal from some of the others.

They stand in for a topology. The signals that share a relation are neighbours in the learned graph.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations, islice, product

import numpy as np

from gridlore.detector.default.checks.base import Flags, Floats, Indices, Symptom, indices
from gridlore.detector.default.checks.relations import Relations
from gridlore.detector.default.checks.sums import Product, Relation
from gridlore.detector.default.checks.terms import ONE, Condition, Gate, TermTable
from gridlore.detector.default.checks.tolerances import covering, survey
from gridlore.detector.default.normal import PRECISION, Normal
from gridlore.errors import InputError

_MOST_PRODUCTS = 48
_LEAST_GAIN = 0.002  # a product must explain this share of the variance that is left, and more than chance
_MOST_SIGNALS = 5000
_MOST_CANDIDATES = 2000
_RARE = 0.02  # a state that holds in fewer rows than this is too rare to fit
_OCCASIONS = 3  # on which a rare state must occur to count as normal


def learn_regressions(normal: Normal, table: TermTable, gate: Gate) -> list[Relation]:
    """Relate each measurement to the others in its row, and once more with the row before as well."""
    signals = len(normal.signals)
    sampled = table.build().of_rows(normal, normal.sample[normal.fitted])
    usable = normal.varying & (np.isfinite(sampled[:, :signals]).mean(axis=0) > 0.5)
    if not usable.any():
        return []
    if usable.sum() > _MOST_SIGNALS:
        raise InputError(
            f"{usable.sum():,} signals vary, and relations can be learned among {_MOST_SIGNALS:,} at most. "
            "Give a topology, or train a model for each part of the plant."
        )
    pairs = _candidates(normal, usable, sampled)
    fit = _Fit(pairs, sampled, signals)
    relations = []
    for position, target in enumerate(np.flatnonzero(usable)):
        if normal.discrete[target]:
            continue  # limits say when a status may take each of its values
        others = (pairs != target).all(axis=1)
        same_row = fit.select(position, others & (pairs[:, 0] < signals))
        with_past = fit.select(position, others)
        for chosen in (same_row,) if same_row == with_past else (same_row, with_past):
            if chosen:
                relations.append(fit.relation(position, chosen, gate))
    return _excuse_rare_states(relations, normal, table) if relations else []


def _candidates(normal: Normal, usable: Flags, sampled: Floats) -> Indices:
    """Return pairs of terms: each signal, its last value, its square, and its products with others.

    Squares give pump curves and friction; products with a status let a relation differ between modes.
    """
    columns = np.flatnonzero(usable).tolist()
    analogue = np.flatnonzero(usable & ~normal.discrete).tolist()
    statuses = [c for c in columns if normal.discrete[c] and _share_of_rarer(sampled[:, c]) > _RARE]
    pairs: list[tuple[int, int]] = [(column, ONE) for column in columns]
    groups: list[Iterable[tuple[int, int]]] = [
        [] if normal.rhythm.skew else [(len(normal.signals) + column, ONE) for column in columns],
        zip(analogue, analogue, strict=True),
        product(analogue, statuses),
        combinations(analogue, 2),
    ]
    for group in groups:
        if len(pairs) + len(more := list(islice(group, _MOST_CANDIDATES))) <= _MOST_CANDIDATES:
            pairs += more
    return indices(pairs)


def _share_of_rarer(status: Floats) -> float:
    share = float(np.mean(status == np.fmax.reduce(status)))
    return min(share, 1 - share)


class _Fit:
    """Forward selection on the candidates' covariance, in which each carries an instrument's noise."""

    def __init__(self, pairs: Indices, terms: Floats, signals: int) -> None:
        self.pairs, self.signals = pairs, signals
        self.least_gain = max(_LEAST_GAIN, 2 * np.log(len(pairs) + 1) / len(terms))
        mean = np.nansum(terms, axis=0) / np.maximum(np.isfinite(terms).sum(axis=0), 1)
        deviations = np.nan_to_num(terms - mean)
        spread = deviations.std(axis=0)
        noise = PRECISION * np.hypot(mean, spread)
        # Products are taken of deviations from the mean, or they would all be near copies of their factors.
        self.centre = mean
        deviations[:, ONE], spread[ONE], noise[ONE], self.centre[ONE] = 1, 1, 0, 0
        first, second = pairs.T
        values = deviations[:, first] * deviations[:, second]
        self.mean = values.mean(axis=0)
        values -= self.mean
        self.covariance = values.T @ values / len(values)
        self.spread = np.sqrt(self.covariance.diagonal())
        self.precision = np.hypot(noise[first] * spread[second], noise[second] * spread[first]) + 1e-12
        self.covariance[np.diag_indices(len(pairs))] += (self.precision / 2) ** 2

    def select(self, target: int, allowed: Flags) -> list[int]:
        """Pick candidates one by one, by a Cholesky factorisation that pivots on the best next one."""
        shared, left = self.covariance[target].copy(), self.covariance.diagonal().copy()
        factors, allowed = np.zeros((_MOST_PRODUCTS, len(left))), allowed.copy()
        chosen: list[int] = []
        for factor in factors:
            gains = np.divide(shared**2, left, out=np.zeros_like(left), where=allowed)
            best = int(gains.argmax())
            if gains[best] <= self.least_gain * shared[target]:
                break
            factor[:] = (self.covariance[best] - factors[:, best] @ factors) / np.sqrt(left[best])
            shared -= factor * shared[best] / np.sqrt(left[best])
            left -= factor**2
            allowed[best] = False
            chosen.append(best)
        return chosen

    def relation(self, target: int, chosen: list[int], gate: Gate) -> Relation:
        weights = np.linalg.solve(self.covariance[np.ix_(chosen, chosen)], self.covariance[chosen, target])
        signal = int(self.pairs[target, 0])
        expanded: dict[tuple[int, int], float] = defaultdict(float)
        for candidate, weight in [(target, 1.0), *zip(chosen, -weights, strict=True)]:
            first, second = self.pairs[candidate].tolist()
            expanded[first, second] += weight
            expanded[first, ONE] -= weight * self.centre[second]
            expanded[second, ONE] -= weight * self.centre[first]
            expanded[ONE, ONE] += weight * (self.centre[first] * self.centre[second] - self.mean[candidate])
        products = [Product(weight, *pair) for pair, weight in expanded.items()]
        floor = np.hypot(np.linalg.norm(weights * self.precision[chosen]), self.precision[target])
        # Another signal is as much to blame as it can move the sum, beside the signal itself.
        pull = np.abs(weights) * self.spread[chosen] / max(self.spread[target], self.precision[target])
        shares = np.bincount(self.pairs[chosen, 0] % self.signals, pull, self.signals)
        blame = {int(other): 0.5 * min(shares[other], 1.0) for other in np.flatnonzero(shares > 0.2)}
        return Relation(products, Symptom.UNUSUAL, 2 * float(floor), blame | {signal: 1.0}, gate=gate)


def _excuse_rare_states(relations: list[Relation], normal: Normal, table: TermTable) -> list[Relation]:
    """Close a relation's gate in a rare but recurring state, if it broke there or rests on those few rows.

    A standby pump runs too seldom for its curve to be learned, and that is no reason for an alarm.
    """
    packed, signals = Relations.uncalibrated(relations, table), len(normal.signals)
    misses = survey(packed, normal, table).miss
    sampled = normal.values[normal.sample]
    for status, usual, inside in _rare_states(normal):
        broken = (misses[inside] > np.maximum(covering(misses[~inside]), packed.tolerance)).any(axis=0)
        idle_otherwise = np.fmin.reduce(sampled[~inside]) == np.fmax.reduce(sampled[~inside])
        resting = np.logical_or.reduceat(
            idle_otherwise[packed.first % signals] & (packed.first != ONE), packed.start
        )
        for row in np.flatnonzero(broken | resting):
            looks_back = any(part.first >= signals for part in relations[row].products)
            terms = (status, signals + status) if looks_back else (status,)
            gate = (*relations[row].gate, *(Condition(term, usual, usual) for term in terms))
            relations[row] = replace(relations[row], gate=gate)
    return relations


def _rare_states(normal: Normal) -> Iterator[tuple[int, float, Flags]]:
    """Yield each status that has a rare but recurring state, its usual value, and the rare sampled rows."""
    lowest, highest = normal.extremes
    for status in np.flatnonzero(normal.varying & normal.discrete):
        for rare, usual in ((lowest[status], highest[status]), (highest[status], lowest[status])):
            inside = normal.values[normal.sample, status] == rare
            if inside.mean() <= _RARE and (inside[1:] & ~inside[:-1]).sum() >= _OCCASIONS:
                yield int(status), float(usual), inside
