"""One job over many inputs."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import nullcontext
from typing import TypeVar

from eyes.errors import EyesError

Item = TypeVar("Item")
Result = TypeVar("Result")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_batch(
    job: Callable[[Item], Result], items: Iterable[Item], executor: Executor | None = None
) -> list[Result | EyesError]:
    """Each item's result, in order; a bad item gives its error in place of one. By default, a thread per core."""
    if executor is not None and not hasattr(executor, "submit"):
        raise EyesError(f"an executor is one of concurrent.futures, not {type(executor).__name__}")
    with nullcontext(executor) if executor else ThreadPoolExecutor(core_count()) as pool:
        futures: list[Future[Result]] = []
        listed = list(items)
        try:
            for item in listed:
                futures.append(pool.submit(job, item))
            return [_outcome(future, item) for future, item in zip(futures, listed, strict=True)]
        except BaseException:  # as on Ctrl-C, which would otherwise wait for the whole batch
            for future in futures:
                future.cancel()
            raise


def _outcome(future: Future[Result], item: object) -> Result | EyesError:
    """A crash on one item, or the death of its worker, must not lose the others either."""
    while not future.done():
        wait([future], 0.2)  # an endless wait can sleep through a signal that another thread received
    if (crash := future.exception()) is None:
        return future.result()
    if isinstance(crash, EyesError):
        return crash
    if not isinstance(crash, Exception):
        raise crash
    error = EyesError(f"{item!s:.200}: failed unexpectedly: {crash!r}")
    error.__cause__ = crash
    return error
