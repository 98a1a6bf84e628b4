"""Races samplers, and checks their means."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from compare.models import Floats
from compare.results import Check, Series

# A right sampler is this many standard errors off once in 1.7 million runs, if its mean is normal.
STANDARD_ERRORS = 5
# Of the value. It allows for a peer's 32-bit rewards and thresholds.
ROUNDING = 1e-6


@dataclass(frozen=True)
class Sample:
    episodes: int
    mean: float
    steps: int
    seconds: float


@dataclass(frozen=True)
class Truth:
    """The exact value up to the horizon, its proven error, and the return's deviation."""

    value: float
    error: float
    sd: float


type Sampler = Callable[[int, int], Sample]  # of a number of episodes and a seed
type Draw = Callable[[int, int], tuple[Floats, int]]  # the same, giving returns and steps


def timed(draw: Draw) -> Sampler:
    """Makes a sampler of a peer, which runs once first so that compiling is not timed."""

    def sample(episodes: int, seed: int) -> Sample:
        began = time.perf_counter()
        returns, steps = draw(episodes, seed)
        mean = float(returns.mean())
        return Sample(len(returns), mean, steps, time.perf_counter() - began)

    draw(8, 0)
    return sample


@dataclass(frozen=True)
class Entrant:
    name: str
    sampler: Sampler
    episodes: int  # in each round
    truth: Truth
    samples: list[Sample] = field(default_factory=list)

    def speeds(self) -> Series:
        return Series(self.name, [s.steps / s.seconds / 1e6 for s in self.samples], "M steps/s")

    def check(self, work: str) -> Check:
        """Holds the mean over all rounds against the exact value."""
        episodes = sum(s.episodes for s in self.samples)
        mean = sum(s.mean * s.episodes for s in self.samples) / episodes
        noise = STANDARD_ERRORS * self.truth.sd / math.sqrt(episodes)
        tolerance = noise + self.truth.error + ROUNDING * abs(self.truth.value)
        subject = f"{self.name}: mean {mean:.6g}, exact {self.truth.value:.6g}"
        return Check(work, subject, abs(mean - self.truth.value), tolerance)


def race(entrants: list[Entrant], rounds: int) -> None:
    """Runs the entrants in turn, reversing the order each round so that drift cancels."""
    for seed in range(1, rounds + 1):
        for entrant in entrants if seed % 2 else reversed(entrants):
            entrant.samples.append(entrant.sampler(entrant.episodes, seed))
