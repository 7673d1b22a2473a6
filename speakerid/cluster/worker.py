"""What runs on a Dask cluster's scheduler and workers."""

import os
import pickle
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from distributed import SchedulerPlugin, WorkerPlugin, get_worker

from speakerid.errors import ClusterError


class Job(WorkerPlugin):
    """A function, its shared argument and the client's current folder.

    The scheduler hands a plugin to each worker once. Scattered data would be lost with the workers that hold it,
    and a task's result is dropped from idle workers and sent again.
    """

    def __init__(self, pickled: bytes, folder: str) -> None:
        self.folder = folder
        self._pickled, self._version = pickled, version("speakerid")
        self._opened: Any = None

    def open(self) -> Any:
        """The function and its argument. A fault here fails a task; in `setup` it would stop a worker starting."""
        with _opening:
            if self._opened is None:
                if (own := version("speakerid")) != self._version:
                    raise ClusterError(f"a worker has speakerid {own}; install {self._version} there, as it is here")
                self._opened, self._pickled = pickle.loads(self._pickled), b""
            return self._opened


class Janitor(SchedulerPlugin):
    """Takes a client's jobs, and the voices in them, off the cluster when it leaves, even if it was killed."""

    name = "speakerid-janitor"
    idempotent = True

    def remove_client(self, scheduler: Any, client: str) -> None:
        for name in scheduler.worker_plugins:
            if name.startswith(f"speakerid-{client}-"):
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, name)


class _CurrentFolder:
    """A process has one current folder, so tasks from different folders take turns."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._folder = self._home = ""
        self._users = 0

    @contextmanager
    def at(self, folder: str) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._users or self._folder == folder)
            if not self._users:
                self._home, self._folder = str(Path.cwd()), folder
                os.chdir(folder)
            self._users += 1
        try:
            yield
        finally:
            with self._changed:
                self._users -= 1
                if not self._users:
                    self._changed.notify_all()
                    os.chdir(self._home)


_opening = threading.Lock()
_current_folder = _CurrentFolder()


def run_batch(name: str, pickled_items: bytes) -> bytes:
    """The pickled results of a job for some items, and the seconds that they took."""
    worker = get_worker()
    job: Any = worker.plugins[name]
    # Where the client's folder is not shared, full paths still work and relative ones must find nothing.
    with _current_folder.at(job.folder if os.access(job.folder, os.X_OK) else worker.local_directory):
        function, shared = job.open()
        start = time.perf_counter()
        results = [function(shared, item) for item in pickle.loads(pickled_items)]
    return pickle.dumps((results, time.perf_counter() - start), pickle.HIGHEST_PROTOCOL)
