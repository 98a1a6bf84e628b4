"""Times SciPy's methods, each in a child process, since a factorisation cannot be interrupted."""

import multiprocessing
import signal
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection
from statistics import median

import numpy as np

from compare.models import Floats
from compare.peers.solvers import METHODS, Method, System

PATIENCE = 300.0  # seconds, for a method that has no time to beat
WARM_UP = 0.2  # seconds; a faster method is repeated for this long, and its median counts


@dataclass(frozen=True)
class Trial:
    method: Method
    seconds: float
    values: Floats


def try_all(system: System, favourite: Method) -> list[Trial]:
    """Returns the methods that finished. Each may take little longer than the best before it."""
    finishers: list[Trial] = []
    for method in sorted(METHODS, key=lambda m: m is not favourite):
        limit = min((1.1 * t.seconds + WARM_UP for t in finishers), default=PATIENCE)
        if trial := _attempt(system, method, limit):
            finishers.append(trial)
    if not finishers:
        raise RuntimeError(f"none of SciPy's methods finished in {PATIENCE:.0f} s")
    return finishers


def repeat(system: System, earlier: Trial) -> Trial:
    if trial := _attempt(system, earlier.method, PATIENCE):
        return trial
    raise RuntimeError(f"SciPy's {METHODS[earlier.method]} finished once, but not again")


def _attempt(system: System, method: Method, limit: float) -> Trial | None:
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_time, args=(system, method, limit, sender), daemon=True)
    child.start()
    sender.close()
    try:
        trial = Trial(method, *receiver.recv())
    except EOFError:
        trial = None
    child.join()
    if child.exitcode not in (0, -signal.SIGALRM):  # a crash must not pass for slowness
        raise RuntimeError(f"SciPy's {METHODS[method]} ended with status {child.exitcode}")
    return trial


def _time(system: System, method: Method, limit: float, sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    np.seterr(all="ignore")  # a diverging method overflows
    times: list[float] = []
    while sum(times) < WARM_UP:
        signal.setitimer(signal.ITIMER_REAL, limit)  # its signal ends the process
        began = time.perf_counter()
        values = method(system)
        times.append(time.perf_counter() - began)
    signal.setitimer(signal.ITIMER_REAL, 0)
    sender.send((median(times), values))
