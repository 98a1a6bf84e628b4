"""SciPy's ways to solve v = r + γPv. One that never gets there is stopped from outside."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from compare.models import Floats, Problem

ACCURACY = 1e-8  # of the largest value


@dataclass(frozen=True)
class System:
    """The equations, in each form that a method wants, so that none has to convert them."""

    gamma: float
    rewards: Floats
    discounted: Any  # γP, by rows
    rows: Any  # I − γP
    columns: Any  # the same, by columns

    @classmethod
    def of(cls, problem: Problem) -> Self:
        model, joint = problem.model, problem.joint()
        rewards = (joint * model.reward.reshape(joint.shape)).sum(axis=1)
        p, to = joint.ravel(), model.successor.flatten()
        first = np.arange(0, p.size + 1, joint.shape[1])
        if model.ends:  # an absorbing state keeps P stochastic, which extrapolation needs
            rewards, p = np.append(rewards, 0), np.append(p, 1)
            to, first = np.append(to, np.int32(model.states)), np.append(first, p.size)
        n = len(rewards)
        discounted = sparse.csr_array((problem.gamma * p, to, first.astype(np.int32)), (n, n))
        discounted.sum_duplicates()
        discounted.eliminate_zeros()
        rows = sparse.eye_array(n, format="csr") - discounted
        return cls(problem.gamma, rewards, discounted, rows, rows.tocsc())

    def sweep(self, v: Floats) -> Floats:
        swept: Floats = self.discounted @ v
        swept += self.rewards
        return swept

    def allowed_residual(self, v: Floats) -> float:
        return ACCURACY * (1 - self.gamma) * float(np.abs(v).max())

    def solved_by(self, v: Floats) -> bool:
        return bool(np.abs(self.sweep(v) - v).max() <= self.allowed_residual(v) < np.inf)


type Method = Callable[[System], Floats]


def direct(system: System) -> Floats:
    # The matrix is diagonally dominant, so it needs no pivoting, which would spoil the order.
    factors = linalg.splu(
        system.columns, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    )
    v: Floats = factors.solve(system.rewards)
    while not system.solved_by(v):
        v += factors.solve(system.sweep(v) - v)
    return v


def bicgstab(system: System) -> Floats:
    # Its own test is of another norm, and can pass after it has diverged.
    v: Floats = np.zeros_like(system.rewards)
    tolerance = ACCURACY
    while True:
        tolerance /= 10
        v, _ = linalg.bicgstab(system.rows, system.rewards, v, rtol=tolerance)
        if system.solved_by(v):
            return v


def iterate(system: System) -> Floats:
    v = system.rewards
    while not system.solved_by(v):
        for _ in range(32):
            v = system.sweep(v)
    return v


def span(system: System) -> Floats:
    """Iterates until the change is nearly constant, then adds the rest of its geometric series."""
    v, rest = system.rewards, system.gamma / (1 - system.gamma)
    ceiling = system.allowed_residual(v) / (1 - system.gamma)  # a test that costs nothing
    while True:
        before, v = v, system.sweep(v)
        change = v - before
        low, high = float(change.min()), float(change.max())
        if (high - low) / 2 <= ceiling:
            guess = v + rest * (low + high) / 2
            ceiling = system.allowed_residual(guess)
            if (high - low) / 2 <= ceiling and system.solved_by(guess):
                return guess


METHODS: dict[Method, str] = {
    direct: "direct",
    bicgstab: "BiCGSTAB",
    iterate: "plain iteration",
    span: "span extrapolation",
}
