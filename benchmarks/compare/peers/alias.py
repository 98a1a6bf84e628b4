"""Folds a policy and a model into one alias table, so that a step takes one random number."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from compare.models import Floats, Problem
from compare.peers.jit import jit

# The 32-bit words of a slot: a threshold, then a successor and a reward for either side of it.
THRESHOLD, SUCCESSOR, REWARD, SLOT = 0, 1, 3, 5


@dataclass(frozen=True)
class Table:
    """Each state has `columns` slots. A state is known by the index of its first word."""

    words: NDArray[np.uint32]
    columns: int
    start: int

    @property
    def rewards(self) -> NDArray[np.float32]:
        return self.words.view(np.float32)

    @property
    def end(self) -> int:
        return len(self.words)


def fuse(problem: Problem) -> Table:
    model, joint = problem.model, problem.joint()
    columns = joint.shape[1]
    slots = np.empty((model.states, columns, SLOT), np.uint32)
    successor = model.successor.reshape(joint.shape).astype(np.uint32) * np.uint32(columns * SLOT)
    reward = model.reward.reshape(joint.shape).astype(np.float32).view(np.uint32)
    _fill(slots, joint * columns, successor, reward)
    return Table(slots.ravel(), columns, model.start * columns * SLOT)


@jit
def _fill(
    slots: NDArray[np.uint32],
    masses: Floats,
    successor: NDArray[np.uint32],
    reward: NDArray[np.uint32],
) -> None:
    for s in range(len(slots)):
        mass = masses[s]
        for j, other in enumerate(_pair(mass)):
            slot = slots[s, j]
            slot[THRESHOLD] = min(max(mass[j], 0.0) * 2.0**32, 2.0**32 - 1)
            slot[SUCCESSOR], slot[SUCCESSOR + 1] = successor[s, j], successor[s, other]
            slot[REWARD], slot[REWARD + 1] = reward[s, j], reward[s, other]


@jit
def _pair(mass: Floats) -> NDArray[np.int64]:
    """Vose's method. Returns each column's alias, and leaves its own share in mass."""
    alias = np.arange(len(mass))
    light = [j for j in range(len(mass)) if mass[j] < 1]
    heavy = [j for j in range(len(mass)) if mass[j] >= 1]
    while light and heavy:
        j, donor = light.pop(), heavy[-1]
        alias[j] = donor
        mass[donor] -= 1 - mass[j]
        if mass[donor] < 1:
            light.append(heavy.pop())
    return alias
