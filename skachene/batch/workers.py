"""Run a job over scans: in this process, in worker processes, or on a Dask cluster.

Each way yields ``(index, results)`` as scans finish.
"""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress
from typing import Any

import psutil

from skachene.batch.job import Job, Result
from skachene.errors import InputError
from skachene.keypoints import Corrections
from skachene.numerics.memory import defer_garbage_collection

Task = tuple[str, Corrections]  # A scan's absolute path, and its labels.
Results = Generator[tuple[int, list[Result]], None, None]

_SCANS_PER_WORKER = 8  # With fewer, a worker spends its time importing torch.
_BYTES_PER_WORKER = 10**9
_WORKERS_ON_A_GPU = 2  # Each opens a context of its own, which takes some hundreds of megabytes.
_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMBA")
_CRASH = "it ended the process that counted it, perhaps for lack of memory"


def run_locally(job: Job, tasks: Sequence[Task], n_jobs: int | None) -> Results:
    """Use ``n_jobs`` processes, or as many as the cores, the memory and the batch make useful."""
    if n_jobs is not None and n_jobs < 0:
        from joblib import cpu_count

        n_jobs = max(1, cpu_count() + 1 + n_jobs)
    most = len(tasks) if n_jobs or job.device == "cpu" else min(len(tasks), _WORKERS_ON_A_GPU)
    workers = min(n_jobs or _useful_workers(len(tasks)), most)
    if workers <= 1:
        yield from ((index, job.run(*task)) for index, task in enumerate(tasks))
        return
    waiting = deque(range(len(tasks)))
    while waiting:
        unfinished = yield from _run_pool(job, tasks, waiting, workers)
        # A dead worker takes the whole pool with it. The scan at fault is one that fails alone.
        while unfinished:
            for index in (yield from _run_pool(job, tasks, unfinished, 1)):
                yield index, job.failure(tasks[index][0], _CRASH)


def run_on_cluster(job: Job, tasks: Sequence[Task], address: str) -> Results:
    """Use a Dask scheduler, which gives a dead worker's scans to the others."""
    try:
        import distributed
    except ImportError as error:
        raise InputError("A cluster needs Dask: run pip install 'skachene[dask]'.") from error
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error}).") from error
    with client:
        futures = client.map(
            _run_remotely, *zip(*tasks, strict=True), job=job, key="count", pure=False
        )
        indices = {future.key: index for index, future in enumerate(futures)}
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                result = future.result()
            except distributed.KilledWorker:
                result = job.failure(tasks[indices[future.key]][0], _CRASH)
            except distributed.CancelledError as error:
                raise InputError(f"{address}: the scheduler stopped the batch.") from error
            future.release()
            yield indices[future.key], result


def _useful_workers(n_scans: int) -> int:
    if n_scans < 2 * _SCANS_PER_WORKER:
        return 1
    from joblib import cpu_count

    room = psutil.virtual_memory().total // _BYTES_PER_WORKER
    return max(1, min(cpu_count(), n_scans // _SCANS_PER_WORKER, room))


def _run_pool(
    job: Job, tasks: Sequence[Task], waiting: deque[int], workers: int
) -> Generator[tuple[int, list[Result]], None, deque[int]]:
    """Empty ``waiting``. If a worker dies, stop and return the scans that were under way."""
    from joblib import cpu_count
    from joblib.externals.loky import ProcessPoolExecutor

    threads = str(max(1, cpu_count() // workers))
    pool = ProcessPoolExecutor(
        workers,
        initializer=_start_worker,
        initargs=(os.getpid(),),
        env={f"{name}_NUM_THREADS": threads for name in _THREAD_VARIABLES},
    )
    running: dict[Future[Any], int] = {}
    try:
        while waiting or running:
            # One scan more than workers keeps them busy, and the list of unfinished short.
            while waiting and len(running) < workers + (workers > 1):
                future = pool.submit(job.run, *tasks[waiting[0]])
                running[future] = waiting.popleft()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                result = future.result()
                yield running.pop(future), result
    except BrokenExecutor:
        return deque(running.values())
    finally:
        pool.shutdown(kill_workers=True)
    return deque()


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    defer_garbage_collection()

    def watch() -> None:
        # On Windows, os.getppid goes on giving a dead parent's number.
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _run_remotely(path: str, labels: Corrections, job: Job) -> list[Result]:
    import torch

    torch.set_num_threads(1)  # Dask already runs a task on each core.
    return job.run(path, labels)
