"""An executor on an existing Dask cluster whose workers see the same files as this machine."""

import logging
import pickle
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, Self, TypeVar

from speakerid._support.threads import PAUSE, in_order
from speakerid.errors import ClusterError, SettingError, SpeakerIdError

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")

WAIT_SECONDS = 10.0
TASK_SECONDS = 0.25
"""Dask spends milliseconds on a task, as long as a short file takes, so items travel in batches of about this long."""
LARGEST_BATCH = 64
TASKS_A_THREAD = 4
FEWEST_TASKS = 16
"""Tasks kept under way even on a small cluster, so that workers who join later find work."""

logger = logging.getLogger(__name__)


class Cluster:
    """An executor that gives the results that local threads would, in order. A dead worker's tasks are run again.

    Code and voices travel to the cluster and pickles come back, so it must be trusted.

    Parameters
    ----------
    address
        The scheduler's, such as "tcp://HOST:8786".
    wait_seconds
        How long to wait for the scheduler to answer, and then for its first worker.

    Raises
    ------
    ClusterError
        If Dask is not installed, or no scheduler or worker answers in time.
    """

    def __init__(self, address: str, *, wait_seconds: float = WAIT_SECONDS) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise ClusterError(
                'a cluster needs Dask, which is not installed; in speakerid\'s folder, run `pip install ".[cluster]"`'
            ) from error
        self.address = address = address.strip()
        if not address.rpartition(":")[2].isdecimal():
            raise SettingError(f"{address!r} is not a scheduler's address; give one such as tcp://HOST:8786")
        try:
            # Dask's own timeout leaves out the handshake, which never ends on the port of its dashboard.
            self._client = _within(
                wait_seconds + 1, lambda: Client(address, timeout=wait_seconds, set_as_default=False)
            )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            remedy = "check the address that `dask scheduler` printed"
            raise ClusterError(f"{address}: no Dask scheduler answers ({_cause(error)}); {remedy}") from error
        try:
            self._client.wait_for_workers(1, timeout=wait_seconds)
        except OSError as error:
            self.close()
            raise ClusterError(f"{address}: the scheduler has no workers; start `dask worker {address}`") from error
        logger.info("connected to %s", address)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnect. The cluster drops this client's work and models, and runs on."""
        self._client.close()

    def map(self, function: Callable[[S, T], R], shared: S, items: Iterable[T]) -> Iterator[R]:
        from speakerid.cluster.worker import run_batch

        rest = iter(items)
        if not (first := list(islice(rest, 1))):
            return
        rest, size = chain(first, rest), 1

        def tasks() -> Iterator[object]:
            for is_pause, run in groupby(rest, lambda item: item is PAUSE):
                while batch := list(islice(run, 1 if is_pause else size)):
                    yield PAUSE if is_pause else _Task(self, run_batch, job, _pickled(batch))

        with self._shared(function, shared) as job:
            with self._explained():
                ahead = max(FEWEST_TASKS, TASKS_A_THREAD * sum(self._client.nthreads().values()))
            for results, seconds in in_order(tasks(), ahead=ahead):
                fitting = int(TASK_SECONDS * len(results) / max(seconds, 1e-6))
                size = max(1, min(fitting, 2 * len(results), LARGEST_BATCH))
                yield from results

    @contextmanager
    def _shared(self, function: Callable[..., Any], shared: object) -> Iterator[str]:
        """The name of a job that every worker holds, those who join later too, until the block ends."""
        from speakerid.cluster.worker import Janitor, Job

        name = f"speakerid-{self._client.id}-{uuid.uuid4().hex}"
        job = Job(pickled := _pickled((function, shared)), str(Path.cwd()))
        logger.info("sending %.1f MB of models to each worker", len(pickled) / 1e6)
        try:
            with self._explained():
                self._client.register_plugin(Janitor())
                self._client.register_plugin(job, name=name)
            yield name
        finally:
            if self._client.status == "running":
                with suppress(ClusterError), self._explained():
                    self._client.unregister_worker_plugin(name)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except SpeakerIdError:
            raise
        except KilledWorker as error:
            raise ClusterError(
                f"{self.address}: several workers died on the same files; check their logs and memory limit"
            ) from error
        except Exception as error:  # Dask raises plain Exception for a closed client.
            if isinstance(error, CancelledError) or self._client.status != "running":
                raise ClusterError(f"{self.address}: the scheduler was lost; start it, then run this again") from error
            remedy = "check its logs, and that the scheduler and workers have this version of speakerid"
            raise ClusterError(f"{self.address}: the cluster failed ({_cause(error)}); {remedy}") from error


class _Task:
    """A call on the cluster, whose failures are this package's errors."""

    def __init__(self, cluster: Cluster, function: Callable[..., Any], *arguments: object) -> None:
        self._explained = cluster._explained
        with self._explained():
            self._future = cluster._client.submit(function, *arguments, pure=False)

    def result(self) -> Any:
        with self._explained():
            return pickle.loads(self._future.result())


def _within(seconds: float, call: Callable[[], Any]) -> Any:
    """What a call returns, or TimeoutError. A call that hangs is left behind, and does not keep the process alive."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)


def _pickled(value: object) -> bytes:
    """As bytes, so that Dask neither searches it for tasks nor opens it on the scheduler."""
    try:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    except (TypeError, AttributeError, pickle.PicklingError) as error:
        raise SettingError(f"a pipe or open file cannot go to a cluster ({error}); give a file's path") from error


def _cause(error: BaseException) -> str:
    return " ".join(str(error).split()) or type(error).__name__
