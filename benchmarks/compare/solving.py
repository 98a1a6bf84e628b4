"""The groups that measure solving for v."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from compare import models, rollout
from compare.models import Floats, Model, Problem
from compare.peers import solvers, trials
from compare.results import Check, Results, Series, ratio_row
from compare.settings import Scale


@dataclass(frozen=True)
class Case:
    spec: Callable[[Scale], str]
    policy: Callable[[Model], Floats]
    gamma: float
    favourite: solvers.Method  # tried first, as its time limits the others'
    target: float = 1

    def run(self, scale: Scale, results: Results) -> None:
        model = models.load(self.spec(scale))
        problem = Problem(model, self.policy(model), self.gamma)
        system = solvers.System.of(problem)
        with rollout.handed(problem) as question:
            # The first round also picks SciPy's method, and gives the values to compare.
            proven = question.solve("v")
            finishers = trials.try_all(system, self.favourite)
            best = min(finishers, key=lambda trial: trial.seconds)
            ours, theirs = [proven.seconds], [best.seconds]
            for _ in range(scale.long_rounds - 1):
                ours.append(question.solve("j").seconds)
                theirs.append(trials.repeat(system, best).seconds)

        work = f"Solving `{model.spec}`, γ {self.gamma}"
        peer = Series(f"SciPy, {solvers.METHODS[best.method]}", theirs, "s")
        results.rows.append(ratio_row(work, Series("rollout", ours, "s"), peer, self.target))
        results.checks += _checks(work, proven, finishers)


def _checks(work: str, proven: rollout.Solution, finishers: list[trials.Trial]) -> list[Check]:
    allowed = solvers.ACCURACY * float(np.abs(proven.values).max())
    error = float(proven.errors.max())
    checks = [Check(work, "rollout: proven error", error, allowed)]
    for trial in finishers:
        gap = float(np.abs(trial.values[: len(proven.values)] - proven.values).max())
        subject = f"SciPy, {solvers.METHODS[trial.method]}: furthest from the proven values"
        checks.append(Check(work, subject, gap, allowed + error))
    return checks


def _walk(scale: Scale) -> str:
    return f"grid:size={scale.grid_side},task=walk"


def _goal(scale: Scale) -> str:
    return f"grid:size={scale.grid_side},task=goal"


CASES = {
    "garnet10k": Case(lambda _: models.garnet(10_000), models.random_policy, 0.99, solvers.span),
    "garnet1m": Case(lambda s: models.garnet(s.million), models.random_policy, 0.99, solvers.span),
    "walk99": Case(_walk, models.random_policy, 0.99, solvers.bicgstab),
    "walk9999": Case(_walk, models.random_policy, 0.9999, solvers.direct, target=0.5),
    "goal": Case(_goal, models.corner_policy, 0.9999, solvers.direct),
}
