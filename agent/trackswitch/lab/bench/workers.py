"""Cases run on this machine's cores through joblib, or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import BrokenExecutor

import joblib

from trackswitch.errors import TrackswitchError
from trackswitch.lab.bench.case import Case, Outcome, run_case

CONNECT_TIMEOUT_S = 10
DIED = "a worker died, as when a tracker crashes or memory runs out. Finished runs are kept: run again to carry on"


def run_cases(cases: list[Case], jobs: int | None, scheduler: str | None) -> Iterator[Outcome]:
    """Each outcome as soon as it is ready."""
    if cases:
        yield from _on_cluster(cases, scheduler) if scheduler else _on_cores(cases, jobs or joblib.cpu_count())


def _on_cores(cases: list[Case], jobs: int) -> Iterator[Outcome]:
    parallel = joblib.Parallel(min(jobs, len(cases)), return_as="generator_unordered", batch_size=1, max_nbytes=None)
    try:
        yield from parallel(joblib.delayed(run_case)(case) for case in cases)
    except BrokenExecutor:
        raise TrackswitchError(DIED) from None


def _on_cluster(cases: list[Case], scheduler: str) -> Iterator[Outcome]:
    try:
        import distributed
    except ImportError:
        raise TrackswitchError("--scheduler needs Dask: install trackswitch with its `cluster` extra") from None
    try:
        distributed.comm.get_address_host(scheduler)  # a client given a malformed address hangs as it is deleted
        client = distributed.Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise TrackswitchError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
    with client:
        try:
            for future in distributed.as_completed(client.map(run_case, cases, pure=False), loop=client.loop):
                yield future.result()
                future.release()
        except distributed.KilledWorker:
            raise TrackswitchError(DIED) from None
        except distributed.client.CancelledError:
            raise TrackswitchError(f"lost the Dask scheduler at {scheduler}. Finished runs are kept") from None
