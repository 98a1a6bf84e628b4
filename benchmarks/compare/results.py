"""What a run finds, and its Markdown."""

from dataclasses import dataclass, field
from statistics import median


def figure(x: float) -> str:
    return f"{x:,.0f}" if x >= 100 else f"{x:#.3g}".rstrip(".")


def spread(values: list[float]) -> str:
    return f"{figure(median(values))} ({figure(min(values))}–{figure(max(values))})"


@dataclass(frozen=True)
class Series:
    """One side's measurement in each round."""

    name: str
    values: list[float]
    unit: str  # "s" is a time, and any other a speed

    def __str__(self) -> str:
        return f"{figure(median(self.values))} {self.unit}"


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    peer: str
    theirs: str
    ratio: str
    target: str
    met: bool | None  # None without a target


def ratio_row(work: str, ours: Series, theirs: Series, target: float | None = None) -> Row:
    """Says how many times faster rollout was, round by round."""
    pairs = zip(ours.values, theirs.values, strict=True)
    ratios = [b / a if ours.unit == "s" else a / b for a, b in pairs]
    wanted = "" if target is None else f"≥ {target:,.4g}"
    met = None if target is None else median(ratios) >= target
    return Row(work, str(ours), theirs.name, str(theirs), spread(ratios), wanted, met)


def limit_row(work: str, values: list[float], unit: str, limit: float) -> Row:
    ours = f"{spread(values)} {unit}"
    return Row(work, ours, "", "", "", f"< {limit:g} {unit}", median(values) < limit)


@dataclass(frozen=True)
class Check:
    work: str
    subject: str
    gap: float
    tolerance: float

    @property
    def passed(self) -> bool:
        return self.gap <= self.tolerance  # false for NaN


@dataclass
class Results:
    rows: list[Row] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)

    def markdown(self, judge: bool) -> str:
        """Returns both tables. Targets are marked met or missed only if judge is set."""
        words = {True: "met", False: "**missed**", None: ""}
        speeds = [
            [r.work, r.ours, r.peer, r.theirs, r.ratio, r.target, words[r.met] if judge else ""]
            for r in self.rows
        ]
        checks = [
            [c.work, c.subject, f"{c.gap:.2g}", f"{c.tolerance:.2g}", _outcome(c)]
            for c in self.checks
        ]
        heads = ["Work", "rollout", "Peer", "Peer's figure", "Times faster", "Target", "Result"]
        check_heads = ["Work", "Check", "Gap", "Tolerance", "Result"]
        return f"{_table(heads, speeds)}\n\n{_table(check_heads, checks)}"


def _outcome(check: Check) -> str:
    return "ok" if check.passed else "**WRONG**"


def _table(heads: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *rows])
