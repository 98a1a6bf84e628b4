"""Numba, as a textbook has it: one episode at a time, with two cumulative searches a step."""

import numpy as np
from numpy.typing import NDArray

from compare.models import Floats, Problem
from compare.peers.jit import generators, jit, u64, xoroshiro
from compare.samples import Draw


def draw(problem: Problem, horizon: int) -> Draw:
    model = problem.model
    actions, outcomes = _cumulative(problem.policy), _cumulative(model.p)

    def run(episodes: int, seed: int) -> tuple[Floats, int]:
        returns, (a, b) = np.empty(episodes), generators(seed, 1)
        tables = actions, outcomes, model.reward, model.successor
        return returns, _walk(*tables, model.start, problem.gamma, horizon, a[0], b[0], returns)

    return run


def _cumulative(p: Floats) -> Floats:
    sums: Floats = p.cumsum(axis=-1)
    return sums / sums[..., -1:]  # ends in exactly 1, so a search needs no bound


@jit
def _walk(
    actions: Floats,
    outcomes: Floats,
    reward: Floats,
    successor: NDArray[np.int32],
    start: int,
    gamma: float,
    horizon: int,
    a: int,
    b: int,
    returns: Floats,
) -> int:
    steps = 0
    for episode in range(len(returns)):
        s, total, discount = u64(start), 0.0, 1.0
        for _ in range(horizon):
            bits, a, b = xoroshiro(a, b)
            u, action = (bits >> u64(11)) * 2.0**-53, u64(0)
            while u >= actions[s, action]:
                action += u64(1)
            bits, a, b = xoroshiro(a, b)
            u, j = (bits >> u64(11)) * 2.0**-53, u64(0)
            while u >= outcomes[s, action, j]:
                j += u64(1)
            total += discount * reward[s, action, j]
            discount *= gamma
            steps += 1
            s = u64(successor[s, action, j])
            if s == u64(len(actions)):
                break
        returns[episode] = total
    return steps
