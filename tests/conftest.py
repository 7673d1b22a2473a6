import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

# These come with extras, which scripts/test leaves out where they have no wheel.
OPTIONAL = {"dask", "distributed", "huggingface_hub", "kaldi_native_fbank", "onnx", "onnxruntime", "pyannote"}


@contextmanager
def skipped_without_extras():
    """Skips on the failed import of an optional package, and on an error that the package made of that."""
    try:
        yield
    except Exception as error:
        cause = error
        while cause is not None:
            name = (cause.name or "").partition(".")[0] if isinstance(cause, ModuleNotFoundError) else None
            if name in OPTIONAL and name not in sys.modules:
                pytest.skip(f"needs {name}, which is not installed", allow_module_level=True)
            cause = cause.__context__
        raise


class Module(pytest.Module):
    def collect(self):
        with skipped_without_extras():
            return super().collect()


def pytest_pycollect_makemodule(module_path, parent):
    return Module.from_parent(parent, path=module_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    with skipped_without_extras():
        return (yield)


pytest_runtest_setup = pytest_runtest_call


@pytest.fixture(scope="session")
def data():
    """The folder of real speech, which is not part of the project."""
    folder = os.environ.get("SPEAKERID_TEST_DATA")
    if not folder:
        pytest.skip("needs real speech: set SPEAKERID_TEST_DATA")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def samples():
    """The synthetic speech that comes with the project."""
    return Path(__file__).resolve().parent.parent / "audio"


@pytest.fixture(scope="session")
def sample_store(samples, tmp_path_factory):
    """A store of cori, john and linda that must not be changed."""
    from speakerid import Recognizer

    path = tmp_path_factory.mktemp("sample") / "speakers.db"
    with Recognizer(path) as recognizer:
        recognizer.enroll_corpus(samples / "enroll")
    return path


@pytest.fixture
def store(sample_store, tmp_path):
    """A copy of the sample store, alone in its folder."""
    (tmp_path / "store").mkdir()
    return Path(shutil.copy(sample_store, tmp_path / "store"))


@pytest.fixture(scope="session")
def invoke():
    """Runs a command in this process, and lets a crash through."""
    from speakerid.cli import cli

    def run(*arguments, **options):
        return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False, **options)

    return run


@pytest.fixture
def spawn():
    """Starts a command as a process of its own, with its output in pipes. None outlives the test."""
    started = []

    def start(*arguments, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        started.append(subprocess.Popen([sys.executable, "-m", "speakerid", *map(str, arguments)], **pipes | options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
