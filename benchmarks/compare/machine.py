"""Describes the hardware and the software of a run."""

import os
import platform
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

from compare.settings import HOME, PROGRAMS


def describe() -> str:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    processor = _find("/proc/cpuinfo", r"model name\s*: (.*)") or platform.machine()
    huge_pages = _find("/sys/kernel/mm/transparent_hugepage/enabled", r"\[(\w+)\]") or "none"
    commit = _output("git", "describe", "--always", "--dirty") or "outside git"
    peers = [f"{name} {version(name)}" for name in ("Gymnasium", "NumPy", "Numba", "SciPy")]
    return (
        f"- Hardware: {processor}, {os.cpu_count()} logical cores, {memory:.0f} GB\n"
        f"- System: {platform.system()} {platform.release()}, huge pages: {huge_pages}, "
        f"load at the start: {os.getloadavg()[0]:.1f}\n"
        f"- rollout: {commit}, {_output(PROGRAMS / 'kernel')}\n"
        f"- Peers: Python {platform.python_version()}, {', '.join(peers)}"
    )


def _find(file: str, pattern: str) -> str | None:
    path = Path(file)
    match = re.search(pattern, path.read_text()) if path.exists() else None
    return match[1] if match else None


def _output(*command: str | Path) -> str:
    try:
        return subprocess.run(command, cwd=HOME, capture_output=True, text=True).stdout.strip()
    except FileNotFoundError:
        return ""
