"""Where things are, and how large a run is."""

from dataclasses import dataclass
from pathlib import Path

HOME = Path(__file__).resolve().parent.parent
POLICIES = HOME / "policies"
PROGRAMS = HOME / ".peers" / "bin"
CACHE = HOME / ".peers" / "cache"


@dataclass(frozen=True)
class Scale:
    """The sizes of a run. A quick one only shows that everything works."""

    quick: bool
    rounds: int  # of the sampling groups
    long_rounds: int  # of the groups whose rounds take many seconds

    @property
    def million(self) -> int:
        return 20_000 if self.quick else 1_000_000

    @property
    def grid_side(self) -> int:
        return 40 if self.quick else 1000

    def episodes(self, full: int) -> int:
        return max(full // 50, 500) if self.quick else full
