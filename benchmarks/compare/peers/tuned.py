"""Numba, tuned: a fused alias table, and many episodes that take turns in lanes.

Each step has two loops over the lanes. The first draws their slots, and LLVM vectorises it.
The second walks the table, and its loads do not depend on one another.
"""

import numpy as np
from numpy.typing import NDArray

from compare.models import Floats, Problem
from compare.peers.alias import REWARD, SLOT, SUCCESSOR, Table
from compare.peers.jit import Words, generators, jit, u64, xoroshiro
from compare.samples import Draw, Sampler, timed

LANES = (16, 32, 64, 128, 256, 512)

type Halves = NDArray[np.uint32]


def fastest(problem: Problem, table: Table, horizon: int, episodes: int) -> tuple[str, Sampler]:
    """Returns the sampler that does best in a trial of so many episodes, and its name."""
    samplers = {lanes: timed(draw(problem, table, horizon, lanes)) for lanes in LANES}
    trials = [(samplers[lanes](episodes, 0).seconds, lanes) for _ in range(3) for lanes in LANES]
    _, lanes = min(trials)
    refill = " with refill" if problem.model.ends else ""
    return f"Numba, tuned, {lanes} lanes{refill}", samplers[lanes]


def draw(problem: Problem, table: Table, horizon: int, lanes: int) -> Draw:
    walk = _refilling if problem.model.ends else _lockstep
    layout = table.words, table.rewards, table.columns, table.start

    def run(episodes: int, seed: int) -> tuple[Floats, int]:
        returns, (a, b) = np.empty(episodes), generators(seed, min(lanes, episodes))
        return returns, walk(*layout, problem.gamma, horizon, a, b, returns)

    return run


@jit
def _choose(a: Words, b: Words, columns: int, row: Halves, slot: Halves, rest: Halves) -> None:
    """Picks a slot in each lane's row, and keeps the rest of the number to pick its side."""
    for lane in range(len(row)):
        bits, a[lane], b[lane] = xoroshiro(a[lane], b[lane])
        scaled = (bits >> u64(32)) * u64(np.uint32(columns))
        slot[lane] = row[lane] + (scaled >> u64(32)) * u64(SLOT)
        rest[lane] = scaled


@jit
def _lockstep(
    words: Halves,
    rewards: NDArray[np.float32],
    columns: int,
    start: int,
    gamma: float,
    horizon: int,
    a: Words,
    b: Words,
    returns: Floats,
) -> int:
    """For episodes that all reach the horizon. No branch depends on a random number."""
    for first in range(0, len(returns), len(a)):
        total = returns[first : first + len(a)]
        total[:] = 0
        row = np.full(len(total), start, np.uint32)
        slot, rest, paid = np.empty_like(row), np.empty_like(row), np.empty(len(row), np.float32)
        discount = 1.0
        for _ in range(horizon):
            _choose(a, b, columns, row, slot, rest)
            for lane in range(len(row)):
                side = u64(slot[lane]) + u64(rest[lane] >= words[slot[lane]])
                row[lane] = words[side + u64(SUCCESSOR)]
                paid[lane] = rewards[side + u64(REWARD)]
            for lane in range(len(row)):
                total[lane] += discount * paid[lane]
            discount *= gamma
    return len(returns) * horizon


@jit
def _refilling(
    words: Halves,
    rewards: NDArray[np.float32],
    columns: int,
    start: int,
    gamma: float,
    horizon: int,
    a: Words,
    b: Words,
    returns: Floats,
) -> int:
    """For episodes that end: a lane takes the next one at once. γ must be below 1."""
    lanes, end = len(a), np.uint32(len(words))
    row, episode = np.full(lanes, start, np.uint32), np.arange(lanes)
    slot, rest, paid = np.empty_like(row), np.empty_like(row), np.empty(lanes, np.float32)
    total, discount = np.zeros(lanes), np.ones(lanes)
    over, finished = np.empty(lanes, np.bool_), np.empty(lanes, np.uint32)
    cut = gamma ** (horizon - 0.5)  # the discount doubles as a clock
    begun, running, steps = lanes, lanes, 0
    while running:
        steps += running
        _choose(a, b, columns, row, slot, rest)
        for lane in range(lanes):
            side = u64(slot[lane]) + u64(rest[lane] >= words[slot[lane]])
            row[lane] = words[side + u64(SUCCESSOR)]
            paid[lane] = rewards[side + u64(REWARD)]
        for lane in range(lanes):
            total[lane] += discount[lane] * paid[lane]
            discount[lane] *= gamma
            over[lane] = (row[lane] == end) | (discount[lane] < cut)
        count = u64(0)
        for lane in range(lanes):
            finished[count] = lane
            count += u64(over[lane])
        for i in range(count):
            lane = finished[i]
            if episode[lane] < len(returns):  # the lanes idle on spare episodes at the very end
                returns[episode[lane]] = total[lane]
                running -= begun >= len(returns)
            row[lane], total[lane], discount[lane], episode[lane] = start, 0.0, 1.0, begun
            begun += 1
    return steps
