"""Measures wall time, or CPU time, which other processes affect less."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
CLOCKS: dict[str, Callable[[], float]] = {
    "wall": time.perf_counter,
    "cpu": lambda: sum(os.times()[:4]),  # User and system, including terminated child processes.
}


def measure_time(clock: str, function: Callable[[], T]) -> tuple[T, float]:
    start = CLOCKS[clock]()
    return function(), CLOCKS[clock]() - start
