"""Models as rollout exports them, and policies that both sides read from one file."""

import hashlib
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from compare.settings import CACHE, PROGRAMS

type Floats = NDArray[np.float64]

OUTCOME = np.dtype([("p", "<f8"), ("reward", "<f8"), ("successor", "<i4")])


@dataclass(frozen=True)
class Model:
    """Arrays by state, action and outcome. The successor `states` ends the episode."""

    spec: str
    start: int
    p: Floats
    reward: Floats
    successor: NDArray[np.int32]

    @property
    def states(self) -> int:
        return len(self.p)

    @property
    def ends(self) -> bool:
        return bool(self.successor.max() == self.states)


@dataclass(frozen=True)
class Problem:
    """A model under a memoryless policy, which is by state and action."""

    model: Model
    policy: Floats
    gamma: float

    def joint(self) -> Floats:
        """Returns the probability of each action and outcome, in one row for each state."""
        return (self.policy[:, :, None] * self.model.p).reshape(self.model.states, -1)


def garnet(states: int, branching: int = 5) -> str:
    return f"garnet:states={states},actions=4,branching={branching}"


def load(spec: str) -> Model:
    """Returns a built-in model of rollout's. export/main.go describes the file."""
    path = _export(spec)
    header = np.fromfile(path, "<i8", count=4)
    *shape, start = header.tolist()
    outcomes = np.asarray(np.memmap(path, OUTCOME, "r", header.nbytes, tuple(shape)))
    return Model(
        spec, start, outcomes["p"].copy(), outcomes["reward"].copy(), outcomes["successor"].copy()
    )


def _export(spec: str) -> Path:
    """Exports a model, unless this very build of the exporter has done so before."""
    exporter = PROGRAMS / "export"
    build = hashlib.sha256(exporter.read_bytes()).hexdigest()[:16]
    path = CACHE / f"{spec}.{build}"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        for stale in CACHE.glob(f"{spec}.*"):
            stale.unlink()
        subprocess.run([exporter, spec, path], check=True)
    return path


def uniform_policy(model: Model) -> Floats:
    states, actions, _ = model.p.shape
    return np.full((states, actions), 1 / actions)


def random_policy(model: Model) -> Floats:
    states, actions, _ = model.p.shape
    return np.random.default_rng(1).dirichlet(np.ones(actions), states)


def corner_policy(model: Model) -> Floats:
    """On a square grid, heads east below the diagonal and south elsewhere."""
    side = round(model.states**0.5)
    cell = np.arange(model.states)
    wanted = np.where(cell % side < cell // side, cell + 1, cell + side)
    wanted[wanted >= model.states - 1] = model.states  # the corner ends the episode
    chance = (model.p * (model.successor == wanted[:, None, None])).sum(axis=2)
    policy: Floats = np.eye(chance.shape[1])[chance.argmax(axis=1)]
    return policy
