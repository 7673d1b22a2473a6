"""Commands as whole processes: what they import, and how they treat pipes, locales and terminals."""

import json
import os
import re
import subprocess
import sys

import pytest
import soundfile

from speakerid.cli import COMMANDS

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes, locales and terminals")
MODULES_AFTER = """
import json, sys
from speakerid.cli import cli
for arguments in json.loads(sys.argv[1]):
    assert not cli(arguments, standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""


def imported_by(*commands):
    arguments = [sys.executable, "-c", MODULES_AFTER, json.dumps(commands, default=str)]
    return set(subprocess.run(arguments, capture_output=True, text=True, check=True).stderr.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(invoke, command):
    assert re.search(rf"Examples?:\n.*speakerid {command}\b", invoke(command, "--help").stdout)


def test_help_imports_no_numpy():
    modules = imported_by(["--help"], *([command, "--help"] for command in COMMANDS))
    assert "speakerid.cli.identify" in modules
    assert "numpy" not in modules


def test_identify_imports_only_what_it_needs(samples, store, tmp_path):
    soundfile.write(tmp_path / "a.wav", soundfile.read(samples / "test/john/1.flac")[0], 22_050)
    modules = imported_by(["identify", tmp_path / "a.wav", "--json", "--db", store])
    assert "soxr" in modules
    assert not modules & {"scipy", "librosa", "matplotlib", "av", "rich", "distributed", "speakerid.corpus", "logging"}


@posix
def test_audio_from_a_pipe(samples, store, spawn):
    process = spawn("identify", "-", "--json", "--db", store, stdin=subprocess.PIPE, encoding=None)
    answer = json.loads(process.communicate((samples / "test/john/1.flac").read_bytes())[0])
    assert (answer["file"], answer["speaker"], process.returncode) == ("-", "john", 0)


@posix
@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    ("flags", "headings"), [(["--json"], 0), (["--csv"], 1), (["--output", "/dev/stdout"], 0), (["--top", 1], 1)]
)
def test_each_answer_comes_before_the_next_path_until_the_reader_leaves(samples, store, spawn, jobs, flags, headings):
    process = spawn("identify", "--files-from", "-", *flags, "--jobs", jobs, "--db", store, stdin=subprocess.PIPE)
    for take in (1, 2, 3):
        print(samples / f"test/john/{take}.flac", file=process.stdin, flush=True)
        lines = [process.stdout.readline() for _ in range(1 + headings * (take == 1))]
        assert f"john/{take}.flac" in lines[-1]
    process.stdout.close()
    print(samples / "test/john/1.flac", file=process.stdin, flush=True)
    assert (process.stderr.read(), process.wait()) == ("", 1)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_verbose(invoke, command):
    assert invoke(command, "--help").stdout.count("-v, --verbose") == 1


def test_verbose_adds_to_standard_error_alone(invoke, samples, store):
    command = "identify", samples / "test/john/1.flac", "--json", "--db", store
    told, quiet = invoke(*command, "-v"), invoke(*command)
    assert f"opened {store}" in told.stderr
    assert (told.stdout, quiet.stderr) == (quiet.stdout, "")


@posix
@pytest.mark.parametrize(("encoding", "shown"), [("", "Zoë 声"), ("ascii", r"Zo\xeb \u58f0")])
def test_the_c_locale(store, spawn, encoding, shown):
    environment = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": encoding}
    process = spawn("rename", "john", "Zoë 声", "--db", store, env=environment)
    assert process.communicate() == (f"john is now {shown}.\n", "")


@posix
def test_closed_output_streams(samples, store, spawn):
    process = spawn("identify", samples / "test/john/1.flac", "--db", store, preexec_fn=lambda: os.closerange(1, 3))
    assert process.wait() == 0


@posix
def test_the_progress_bar_makes_way_for_answers(samples, store, spawn):
    screen, terminal = os.openpty()
    process = spawn(
        *("identify", "--files-from", "-", "--json", "-v", "--jobs", 1, "--db", store),
        **{"stdin": subprocess.PIPE, "stdout": terminal, "stderr": terminal, "env": os.environ | {"COLUMNS": "70"}},
    )
    os.close(terminal)
    shown = b""
    while b"Working" not in shown:
        shown += os.read(screen, 4096)
    print(f"{samples / 'test/john/1.flac'}\n" * 2, file=process.stdin, flush=True)
    while b"Identifying" not in shown.rpartition(b"\n")[2] or shown.count(b'"status"') < 2:
        shown += os.read(screen, 4096)
    os.close(screen)
    lines = [line.rpartition(b"\r")[2] for line in shown.split(b"\r\n")[:-1]]
    assert [json.loads(line)["speaker"] for line in lines if not line.startswith(b"[")] == ["john", "john"]
    assert sum(b"1.flac: match" in line for line in lines) == 2
