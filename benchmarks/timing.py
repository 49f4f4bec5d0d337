"""The stopwatch that the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

IPD = str(Path(sys.executable).with_name("ipd"))


def cpu_seconds(job: Callable[[], object], runs: int = 3, warm_up: bool = True) -> float:
    """The median CPU time of a job in this process, by default after one run that compiles and loads."""
    if warm_up:
        job()
    times = []
    for _ in range(runs):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return sorted(times)[runs // 2]


def process_seconds(command: list[str], cache: str) -> float:
    """The wall time of a command that keeps its compiled code in the folder `cache`."""
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True, capture_output=True)
    return time.perf_counter() - start
