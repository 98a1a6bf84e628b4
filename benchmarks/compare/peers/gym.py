"""Gymnasium's FrozenLake 8×8, stepped without its wrappers."""

import random
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from compare.models import Floats, Model
from compare.samples import Draw


@dataclass(slots=True)
class History:
    """What a script's policy is given."""

    t: int
    state: int
    states: list[int]
    actions: list[int]
    rewards: list[float]


type Episode = Callable[[Any, Callable[[], float]], tuple[float, int]]


def uniform(model: Model, gamma: float, horizon: int) -> Draw:
    actions = model.p.shape[1]

    def episode(env: Any, chance: Callable[[], float]) -> tuple[float, int]:
        env.reset()
        total, discount, t, ended = 0.0, 1.0, 0, False
        while not ended and t < horizon:
            _, reward, ended, _, _ = env.step(int(chance() * actions))
            total += discount * reward
            discount *= gamma
            t += 1
        return total, t

    return _repeat(model, episode)


def scripted(model: Model, script: Path, gamma: float, horizon: int) -> Draw:
    """Runs a full-history script that is both Starlark and Python."""
    policy = runpy.run_path(str(script))["policy"]

    def episode(env: Any, chance: Callable[[], float]) -> tuple[float, int]:
        state, _ = env.reset()
        history = History(0, state, [state], [], [])
        total, discount, ended = 0.0, 1.0, False
        while not ended and history.t < horizon:
            action = policy(history)
            if isinstance(action, dict):
                action = _pick(action, chance())
            history.state, reward, ended, _, _ = env.step(action)
            history.t += 1
            history.states.append(history.state)
            history.actions.append(action)
            history.rewards.append(reward)
            total += discount * reward
            discount *= gamma
        return total, history.t

    return _repeat(model, episode)


def _pick(probabilities: dict[int, float], u: float) -> int:
    for action in probabilities:
        u -= probabilities[action]
        if u < 0:
            break
    return action


def _repeat(model: Model, episode: Episode) -> Draw:
    env = gymnasium.make("FrozenLake-v1", map_name="8x8").unwrapped
    _require_same(model, env.P)

    def run(episodes: int, seed: int) -> tuple[Floats, int]:
        env.reset(seed=seed)
        chance = random.Random(seed).random
        returns, steps = zip(*(episode(env, chance) for _ in range(episodes)), strict=True)
        return np.array(returns), sum(steps)

    return run


def _require_same(model: Model, table: dict[int, dict[int, list[Any]]]) -> None:
    """Gymnasium brings its own table, which must have rollout's successors and rewards."""
    for s, a in np.ndindex(model.p.shape[:2]):
        difference = np.zeros((model.states + 1, 2))
        for p, successor, reward, ended in table[s][a]:
            difference[model.states if ended else successor] += p, p * reward
        for p, successor, reward in zip(
            model.p[s, a], model.successor[s, a], model.reward[s, a], strict=True
        ):
            difference[successor] -= p, p * reward
        if not np.allclose(difference, 0, atol=1e-12):
            raise RuntimeError(f"Gymnasium and {model.spec} differ in state {s}, action {a}")
