"""NumPy: a batch of episodes takes each step together, through the fused alias table."""

import numpy as np

from compare.models import Floats, Problem
from compare.peers.alias import REWARD, SLOT, SUCCESSOR, Table
from compare.samples import Draw

BATCH = 16_384  # small enough for the temporaries to stay in the cache


def draw(problem: Problem, table: Table, horizon: int) -> Draw:
    words, rewards, ends = table.words, table.rewards, problem.model.ends

    def walk(returns: Floats, random: np.random.Generator) -> int:
        episode, total = np.arange(len(returns)), np.zeros(len(returns))
        row, steps = np.full(len(returns), table.start, np.uint32), 0
        for t in range(horizon):
            bits = random.bit_generator.random_raw(len(row))
            scaled = (bits >> 32).view(np.int64) * table.columns
            slot = row + (scaled >> 32) * SLOT
            slot += scaled.astype(np.uint32) >= words.take(slot)
            total += problem.gamma**t * rewards[REWARD:].take(slot)
            row = words[SUCCESSOR:].take(slot)
            steps += len(row)
            if ends:
                returns[episode] = total
                alive = np.flatnonzero(row != table.end)
                episode, total, row = episode.take(alive), total.take(alive), row.take(alive)
        returns[episode] = total
        return steps

    def run(episodes: int, seed: int) -> tuple[Floats, int]:
        returns, random = np.empty(episodes), np.random.default_rng(seed)
        return returns, sum(walk(returns[i : i + BATCH], random) for i in range(0, episodes, BATCH))

    return run
