"""A real scheduler and two workers, on loopback."""

import json
import operator
import os
import shutil
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from speakerid import Recognizer
from speakerid._support.names import not_enrolled
from speakerid._support.threads import PAUSE
from speakerid.cluster import Cluster
from speakerid.errors import ClusterError, SettingError, SpeakerError

distributed = pytest.importorskip("distributed")
LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
PROBES = '''
import os, time

class Model:
    """Notes each process that unpacks it."""
    def __init__(self, log):
        self.log = log
    def __setstate__(self, state):
        vars(self).update(state)
        with open(self.log, "a") as log:
            print(os.getpid(), file=log)

def work(model, item):
    time.sleep(0.01)
    return item, os.getpid()

def fail(error, item):
    raise error
'''


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """Its processes have a current folder of their own. `workers(n)` starts as many as are missing."""
    home, processes = tmp_path_factory.mktemp("dask"), []
    (home / "cluster_probes.py").write_text(PROBES)
    paths = os.pathsep.join([str(home), *filter(None, [os.environ.get("PYTHONPATH")])])
    environment = os.environ | {
        "PYTHONPATH": paths,
        "OPENBLAS_NUM_THREADS": "1",
        "DASK_TEMPORARY_DIRECTORY": str(home),
        "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    }

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        processes.append(subprocess.Popen(command, cwd=home, env=environment, stderr=subprocess.DEVNULL))

    def workers(count):
        for _ in range(count - sum(process.poll() is None for process in processes[1:])):
            start("worker", address, "--no-nanny", "--nthreads", "2")
        wait_until(lambda: len(client.nthreads()) == count)

    try:
        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        wait_until(lambda: any(path.read_text().endswith("}") for path in home.glob("scheduler.json")))
        address = json.loads((home / "scheduler.json").read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client, pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(home)
            yield SimpleNamespace(
                address=address,
                client=client,
                processes=processes,
                workers=workers,
                probes=__import__("cluster_probes"),
            )
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(dask):
    dask.workers(2)
    with Cluster(dask.address, wait_seconds=60) as connected:
        yield connected


def jobs_held(dask):
    plugins = dask.client.run(lambda dask_worker: list(dask_worker.plugins))
    return [name for names in plugins.values() for name in names if name.startswith("speakerid")]


def test_a_scheduler_without_workers(dask):
    if len(dask.processes) > 1:
        pytest.skip("another test has started workers")
    with pytest.raises(ClusterError, match="no workers"):
        Cluster(dask.address, wait_seconds=2)


def test_commands_answer_as_they_do_here(dask, invoke, spawn, samples, store, tmp_path, monkeypatch):
    dask.workers(2)
    monkeypatch.chdir(samples)
    enroll = "enroll", "--corpus", "enroll", "--json", "--db"
    remote = spawn(*enroll, tmp_path / "far.db", "--scheduler", dask.address).communicate()
    near = invoke(*enroll, tmp_path / "near.db")
    assert remote == (near.stdout, near.stderr.replace("near.db", "far.db"))
    identify = "identify", "./test", "gone.wav", samples / "test/john/1.flac", "--json", "--db"
    remote = spawn(*identify, tmp_path / "far.db", "--scheduler", dask.address).communicate()
    assert remote == (invoke(*identify, store).stdout, "")
    assert remote[0].startswith('{"file": "./test/cori/1.flac", "status": "match"')


def test_evaluate_measures_what_it_does_here(dask, invoke, spawn, samples, monkeypatch):
    dask.workers(2)
    monkeypatch.chdir(samples)
    evaluate = "evaluate", "enroll", "--test", "test", "--json"
    done = dask.client.run(lambda dask_worker: dask_worker.state.executed_count)
    far, near = spawn(*evaluate, "--scheduler", dask.address).communicate()[0], invoke(*evaluate).stdout
    assert dask.client.run(lambda dask_worker: dask_worker.state.executed_count) != done
    for key in ("classifier", "accuracy", "eer"):
        assert json.loads(far)[key] == json.loads(near)[key]


def test_each_run_has_its_own_current_folder(cluster, samples, store, tmp_path, monkeypatch):
    runs = []
    with Recognizer(store, executor=cluster) as recognizer:
        for name in ("cori", "john"):
            (tmp_path / name).mkdir()
            monkeypatch.chdir(tmp_path / name)
            shutil.copy(samples / f"test/{name}/1.flac", "a.flac")
            runs.append(recognizer.identify_all(["a.flac"] * 25))
            assert next(runs[-1]).speaker == name
        assert [(first.speaker, second.speaker) for first, second in zip(*runs, strict=True)] == [("cori", "john")] * 24


def test_errors(dask, cluster, samples):
    assert list(cluster.map(operator.add, 1, [])) == []
    with pytest.raises(SpeakerError, match="not enrolled"):
        list(cluster.map(dask.probes.fail, not_enrolled("a", []), [1]))
    with pytest.raises(ClusterError, match="division by zero"):
        list(cluster.map(operator.truediv, 1, [0]))
    with (samples / "test/john/1.flac").open("rb") as file, pytest.raises(SettingError, match="give a file's path"):
        list(cluster.map(operator.add, 1, [file]))
    assert jobs_held(dask) == []


def test_a_killed_client_leaves_no_model_behind(dask, spawn, samples, store):
    dask.workers(2)
    process = spawn("identify", "--files-from", "-", "--db", store, "--scheduler", dask.address, stdin=subprocess.PIPE)
    print(samples / "test/john/1.flac", file=process.stdin, flush=True)
    wait_until(lambda: len(jobs_held(dask)) == 2)
    process.kill()
    wait_until(lambda: not jobs_held(dask))


def test_each_worker_gets_the_model_once_and_a_killed_one_loses_nothing(dask, cluster, tmp_path):
    log, items, workers = tmp_path / "log", [], set()
    for item, worker in cluster.map(dask.probes.work, dask.probes.Model(str(log)), range(400)):
        items.append(item)
        workers.add(worker)
        if item == 100:
            victim = next(process for process in dask.processes if process.pid == worker)
            victim.kill()
            victim.wait()
    assert items == list(range(400))
    assert len(workers) == 2
    assert sorted(map(int, log.read_text().split())) == sorted(workers)


@pytest.mark.parametrize("listening", [False, True])
def test_a_port_that_is_closed_or_never_answers(listening):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        if listening:
            unused.listen()
        with pytest.raises(ClusterError, match="no Dask scheduler answers"):
            Cluster(f"tcp://127.0.0.1:{unused.getsockname()[1]}", wait_seconds=0.2)


@pytest.mark.parametrize("address", ["", "nonesuch"])
def test_what_is_no_address(address):
    with pytest.raises(SettingError, match="HOST:8786"):
        Cluster(address)


def test_a_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ClusterError, match=r'pip install "\.\[cluster\]"'):
        Cluster("nonesuch")


def test_a_pause_brings_out_the_results_so_far(cluster):
    results = []

    def items():
        for start in (0, 50):
            yield from (*range(start, start + 50), PAUSE)
            assert len(results) == start + 50

    for result in cluster.map(operator.add, 0, items()):
        results.append(result)
    assert results == list(range(100))
