"""Commands as whole processes: what they import, and how they treat pipes, locales and terminals."""

import json
import os
import re
import subprocess
import sys

import pytest
import soundfile

from speakerid._support.threads import AHEAD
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
    assert not modules & {"scipy", "librosa", "matplotlib", "av", "rich", "distributed", "speakerid.corpus"}


@posix
def test_audio_from_a_pipe(samples, store, spawn):
    process = spawn("identify", "-", "--json", "--db", store, stdin=subprocess.PIPE, encoding=None)
    answer = json.loads(process.communicate((samples / "test/john/1.flac").read_bytes())[0])
    assert (answer["file"], answer["speaker"], process.returncode) == ("-", "john", 0)


@posix
def test_answers_stream_from_a_list_that_has_not_ended_until_the_reader_leaves(samples, store, spawn):
    process = spawn("identify", "--files-from", "-", "--json", "--jobs", 2, "--db", store, stdin=subprocess.PIPE)
    lines = f"{samples / 'test/john/1.flac'}\n" * (2 * AHEAD + 1)
    print(lines, file=process.stdin, flush=True)
    assert json.loads(process.stdout.readline())["speaker"] == "john"
    process.stdout.close()
    process.stdin.close()
    assert (process.stderr.read(), process.wait()) == ("", 1)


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
        *("identify", "--files-from", "-", "--json", "--jobs", 1, "--db", store),
        **{"stdin": subprocess.PIPE, "stdout": terminal, "stderr": terminal, "env": os.environ | {"COLUMNS": "70"}},
    )
    os.close(terminal)
    shown = b""
    while b"Working" not in shown:
        shown += os.read(screen, 4096)
    print(f"{samples / 'test/john/1.flac'}\n" * 2, file=process.stdin, flush=True)
    while b"Listening" not in shown:
        shown += os.read(screen, 4096)
    os.close(screen)
    lines = shown.split(b"\r\n")[:2]
    assert [json.loads(line.rpartition(b"\r")[2])["speaker"] for line in lines] == ["john", "john"]
