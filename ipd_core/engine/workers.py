"""Running many tasks: here while that is quicker, on joblib's workers when the job is long enough."""

import contextlib
import functools
import operator
import os
import pickle
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import joblib
from joblib.parallel import get_active_backend
from tqdm.auto import tqdm

from ipd_core.game import checks

Result = TypeVar("Result")
WORTH_WORKERS = 3.0  # seconds of work left; starting the workers costs about one
_SMALL = 1 / 6  # of that; a job with less left stays here, whatever came before
_KEPT = 240  # seconds, for which joblib surely keeps idle workers
_BAR = "{l_bar}{bar}| {remaining} left"  # a count of tasks would be taken for one of games
_AXELROD_FACTOR = 6  # a worker that is sent a bridged player must first import Axelrod
_recent: list[tuple[float, float]] = []  # when each job that was not small ended, and how long it took


def run_tasks(
    function: Callable[..., Result], tasks: Sequence[tuple], n_jobs: int | None, description: str
) -> list[Result]:
    """``[function(*task) for task in tasks]``, with workers and a progress bar.

    Tasks should take from 0.02 to 0.5 s each, and their results must not depend on where they run.
    """
    if n_jobs is not None and checks.whole("n_jobs", n_jobs, -1024, 1024) == 0:
        raise ValueError("n_jobs must be a number of workers, or -1 for one per core; got 0")
    calls = [functools.partial(function, *task) for task in tasks]
    backend = get_active_backend()[0]
    on_cluster = type(backend).__name__ == "DaskDistributedBackend"
    results = _on_cluster(calls, backend.client) if on_cluster else _on_this_machine(calls, n_jobs)
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    if watched and os.environ.get("IPD_PROGRESS") != "0":
        results = tqdm(
            results, description, len(calls), leave=False, delay=1, mininterval=0.5, bar_format=_BAR
        )
    return list(results)


def _is_worth_workers(seconds_left: float) -> bool:
    """A run of middling jobs, as in a notebook's loop, repays starting workers just as one long job does."""
    worth = WORTH_WORKERS * (_AXELROD_FACTOR if "axelrod" in sys.modules else 1)
    _recent[:] = [job for job in _recent if job[0] > time.monotonic() - _KEPT]
    missed = sum(seconds for _, seconds in _recent) / 2  # what a second worker would have saved
    return seconds_left > max(_SMALL * worth, worth - missed)


def _on_this_machine(calls: Sequence[Callable[[], Result]], n_jobs: int | None) -> Iterator[Result]:
    done, start, has_workers = 0, 0.0, joblib.effective_n_jobs(n_jobs) > 1
    while has_workers and done < len(calls):
        yield calls[done]()
        done += 1
        # The first call may have compiled code, so it says nothing of the pace. It does fill the cache
        # that the workers will read.
        if done == 1:
            start = time.monotonic()
        elif _is_worth_workers((time.monotonic() - start) / (done - 1) * (len(calls) - done)):
            # A rule that holds a connection or a lock cannot travel, so its games stay here.
            with contextlib.suppress(pickle.PicklingError):
                workers = joblib.Parallel(n_jobs=n_jobs, return_as="generator")
                for result in workers(joblib.delayed(call)() for call in calls[done:]):
                    yield result
                    done += 1
            break
    if done and (seconds := time.monotonic() - start) > _SMALL * WORTH_WORKERS:
        _recent.append((time.monotonic(), seconds))
    yield from map(operator.call, calls[done:])


def _on_cluster(calls: Sequence[Callable[[], Result]], client: Any) -> Iterator[Result]:
    # Not through joblib, which keeps large arguments on one worker only and hangs if a task kills its worker.
    futures = client.map(operator.call, calls, pure=False)
    try:
        yield from (future.result() for future in futures)
    finally:
        client.cancel(futures)


def batches(count: int, size: int) -> list[range]:
    """Split ``range(count)`` into runs of at most `size`."""
    return [range(start, min(start + size, count)) for start in range(0, count, size)]
