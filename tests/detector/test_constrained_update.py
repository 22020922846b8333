import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from gridlore.detector.constrained_update import (
    Constraints,
    Lesson,
    Objective,
    View,
    balanced_sample,
    constrained_update,
)


def unit(rows):
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


@given(st.lists(st.integers(0, 5), max_size=40), st.integers(1, 4))
def test_replay_takes_as_many_of_each_label_as_it_can(labels, per_label):
    labels = np.array(labels, np.int64)
    chosen = balanced_sample(labels, per_label)
    assert len(set(chosen)) == len(chosen)
    assert np.array_equal(np.bincount(labels[chosen]), np.minimum(np.bincount(labels), per_label))


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_is_that_of_equations_17_and_18_by_autograd(seed):
    random = np.random.default_rng(seed)
    anchored, labels = np.array([True, False, True, True, False, True]), np.arange(30) % 6
    replayed = anchored[labels]
    offsets = random.normal(size=(30, 6)).astype(np.float32)
    teacher = np.where(anchored, random.normal(size=(20, 6)), -np.inf).astype(np.float32)
    views = [
        View(unit(random.normal(size=(30, width))), unit(random.normal(size=(6, width))), 3.0, lengths)
        for width, lengths in ((5, None), (8, random.uniform(0.5, 2, 6).astype(np.float32)))
    ]
    free = [random.normal(size=(2, width)).astype(np.float32) for width in (5, 8)]
    log_weights = np.array([1.0, 0.5], np.float32)
    objective = Objective(views, anchored, Lesson(labels, replayed, teacher, offsets), Constraints())
    ours = objective.gradients(free, log_weights, np.arange(10), np.arange(20))

    leaves = [torch.tensor(values, requires_grad=True) for values in (*free, log_weights)]
    logits, topology = torch.tensor(offsets), 0
    for view, rows, weight in zip(views, leaves, leaves[-1].exp(), strict=False):
        before = torch.tensor(view.prototypes)
        after = before.index_put((torch.tensor(~anchored),), functional.normalize(rows))
        lengths = 1 if view.lengths is None else torch.tensor(view.lengths)
        logits = logits + weight * lengths * (torch.tensor(view.examples) @ after.T)
        topology += torch.linalg.norm(after @ after.T - before @ before.T) ** 2
    consistency = functional.kl_div(
        logits[replayed].log_softmax(1), torch.tensor(teacher).softmax(1), reduction="batchmean"
    )
    losses = [
        functional.cross_entropy(logits[rows], torch.tensor(labels[rows])) for rows in (replayed, ~replayed)
    ]
    (sum(losses) + 0.7 * consistency + 0.35 * topology).backward()
    for gradient, leaf in zip(ours, leaves, strict=True):
        np.testing.assert_allclose(gradient, leaf.grad, atol=1e-5)


@pytest.mark.parametrize(("topology", "learns"), [(0.35, True), (1000, False)])
def test_a_new_prototype_learns_as_far_as_topology_allows_and_anchors_stay(topology, learns):
    labels = np.repeat(np.arange(4), 20)
    examples = unit(np.eye(4)[labels] + np.random.default_rng(0).normal(0, 0.05, (80, 4)))
    prototypes = 2 * np.eye(4, dtype=np.float32)
    prototypes[1] = unit(np.array([[1, 0.2, 1, 1]]))
    anchored, replayed = np.arange(4) != 1, labels != 1
    teacher = np.where(anchored, 8 * examples[replayed], -np.inf).astype(np.float32)
    constraints = Constraints(topology=topology, learning_rate=0.05)
    (learned,), _ = constrained_update(
        [View(examples, prototypes, 8.0)], anchored, Lesson(labels, replayed, teacher), constraints
    )
    assert np.array_equal(learned[anchored], prototypes[anchored])
    assert (learned[1, 1] > 0.4) == learns
