"""Maps a function over items in other processes. Results come back in the items' order."""

import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from anticip_ros.errors import InputError

CONNECT_SECONDS = 10
WORKER_SECONDS = 60

Item = TypeVar("Item")
Result = TypeVar("Result")


def on_local_cores(
    function: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Generator[Result, None, None]:
    others = set(multiprocessing.active_children())
    # Forking is not safe beside the progress bar's thread.
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory(prefix="anticip-") as scratch,
        ProcessPoolExecutor(jobs, context, _serve_parent, (scratch,)) as pool,
    ):
        try:
            yield from pool.map(function, items)
        except BrokenProcessPool as error:
            raise InputError("A worker was killed, perhaps for memory. Try --jobs 1.") from error
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def _serve_parent(scratch: str) -> None:
    """Leave Ctrl-C to the parent, and end with it however it ends."""

    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)

    tempfile.tempdir = scratch  # A worker that is ended early cannot tidy up.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def on_cluster(
    function: Callable[[Item], Result], items: Sequence[Item], scheduler: str
) -> Generator[Result, None, None]:
    try:
        from distributed import Client, KilledWorker
        from distributed.exceptions import WorkerStartTimeoutError
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install 'anticip_ros[dask]'.") from error
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
            for future in client.map(function, items, pure=False):
                yield future.result()
        except (WorkerStartTimeoutError, KilledWorker, CancelledError, ImportError) as error:
            raise InputError(
                f"The cluster at {scheduler} could not do the work: {error}. It needs workers that"
                " have anticip_ros installed and see the bags at the same paths."
            ) from error
