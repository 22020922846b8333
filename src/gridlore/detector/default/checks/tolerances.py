"""Setting each relation's tolerances from how closely it held in normal operation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridlore.detector.default.checks.base import Floats
from gridlore.detector.default.checks.commands import settling, since_command
from gridlore.detector.default.checks.relations import Average, Relations
from gridlore.detector.default.checks.sums import Relation
from gridlore.detector.default.checks.terms import TermTable
from gridlore.detector.default.normal import Normal

_MARGIN = 2.0  # a tolerance is this many times the 99.9th percentile of normal operation
_LEAST_LEAP = 0.3  # of the tolerance
_CHUNK_VALUES = 1_000_000


class Survey(NamedTuple):
    """Relations on the sample of normal rows. Each has shape (rows, relations), NaN where one has no say."""

    miss: NDArray[np.float32]
    total: NDArray[np.float32]
    movement: NDArray[np.float32]


def survey(relations: Relations, normal: Normal, table: TermTable) -> Survey:
    terms, parts = table.build(), []
    chunks = 1 + len(normal.sample) * len(relations.weight) // _CHUNK_VALUES
    for rows in np.array_split(normal.sample, chunks):
        now, earlier = (relations.products(terms.of_rows(normal, at)) for at in (rows, normal.earlier[rows]))
        total = relations.sums(now)
        miss, movement = relations.least_miss(now, total, earlier, relations.sums(earlier))
        applies = terms.settled_gates(normal, rows)[:, relations.gate]
        parts.append(np.where(applies, [miss, total, movement], np.nan).astype(np.float32))
    return Survey(*np.concatenate(parts, axis=1))


def calibrate(written: Sequence[Relation], normal: Normal, table: TermTable) -> Relations:
    """Return the relations, with tolerances that cover normal operation and are no less than their floors."""
    relations = Relations.uncalibrated(written, table)
    seen = survey(relations, normal, table)
    caution = normal.caution()
    pools = np.array([relation.pool for relation in written])
    relations = replace(
        relations, tolerance=np.maximum(relations.tolerance, caution * _pooled(seen.miss, pools))
    )
    average = Average(relations, normal.rhythm)
    elapsed = np.diff(normal.times[normal.sample], prepend=0)
    rows = zip(np.nan_to_num(seen.total), elapsed, strict=True)
    biases = np.array([average.update(*row) for row in rows], dtype=np.float32)
    biases[np.isnan(seen.total)] = np.nan
    bias = np.maximum(relations.bias, caution * _pooled(biases, pools))
    settled = since_command(normal)[normal.sample] >= settling(normal.rhythm)
    leap = covering(np.where(settled[:, None], seen.movement, np.nan)) / _MARGIN
    return replace(relations, bias=bias, leap=np.maximum(leap, _LEAST_LEAP * relations.tolerance))


def covering(misses: NDArray[Any]) -> Floats:
    """Return the tolerance that each column of normal misses calls for. NaNs are passed over."""
    rank = np.floor(0.999 * np.isfinite(misses).sum(axis=0)).astype(np.intp)
    return _MARGIN * np.fmax(np.sort(misses, axis=0)[rank, np.arange(misses.shape[1])].astype(np.float64), 0)


def _pooled(misses: NDArray[Any], pools: NDArray[Any]) -> Floats:
    """A relation that seldom applied has shown too little, so it gets at least its pool's upper quartile."""
    tolerance, seldom = covering(misses), np.isfinite(misses).mean(axis=0) < 0.5
    for pool in set(pools[seldom]) - {""}:
        if (known := (pools == pool) & ~seldom).any():
            unknown = (pools == pool) & seldom
            tolerance[unknown] = np.maximum(tolerance[unknown], np.quantile(tolerance[known], 0.75))
    return tolerance
