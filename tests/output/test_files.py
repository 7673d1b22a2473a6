import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from speakerid import Clip
from speakerid.errors import SettingError
from speakerid.output.files import OutputFile

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, pipes and signals")


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@posix
@pytest.mark.parametrize("link", [None, os.link, os.symlink])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("voices", "a store"),
        ("memo", "a recording"),
        ("headerless.amr", "a recording"),
        ("list", "an input"),
        ("clipped", "an input"),
        ("kaldi/utt2spk", "an input"),
    ],
)
def test_what_force_never_replaces(sample_store, samples, name, cause, link):
    shutil.copy(sample_store, "voices")
    shutil.copy(samples / "test/john/1.flac", "memo")
    Path("kaldi").mkdir()
    for other in ("headerless.amr", "list", "clipped", "kaldi/utt2spk"):
        Path(other).write_text("text")
    before, path = Path(name).read_bytes(), f"link-{Path(name).name}" if link else name
    if link:
        link(name, path)
    with pytest.raises(SettingError, match=cause):
        OutputFile(path, b"", inputs=[None, "gone", "list", Clip("clipped", 1), Path("kaldi")], force=True)
    assert Path(name).read_bytes() == before


def test_the_name_of_a_stores_journal_is_taken(store):
    with pytest.raises(SettingError, match="journal"):
        OutputFile(f"{store}-journal", force=True)
    OutputFile("my-journal").write(b"text")


@pytest.mark.parametrize(
    ("content", "needs_force"), [(b"", False), (b"ours", False), (bytes(200_000) + b"ours", False), (b"notes", True)]
)
def test_only_another_kind_of_file_needs_force(content, needs_force):
    Path("out").write_bytes(content)
    if needs_force:
        with pytest.raises(SettingError, match="--force"):
            OutputFile("out", b"ours")
    OutputFile("out", b"ours", force=needs_force).write(b"new")
    assert Path("out").read_bytes() == b"new"


@pytest.mark.parametrize("path", ["", ".", "no/such", "x" * 999])
def test_what_cannot_be_written_is_refused_at_once(path):
    with pytest.raises(SettingError, match="cannot be written"):
        OutputFile(path, force=True)


def test_a_store_that_appears_during_the_work_is_kept(sample_store):
    output = OutputFile("out", force=True)
    shutil.copy(sample_store, "out")
    with pytest.raises(SettingError, match="a store"):
        output.write(b"new")


@posix
def test_a_link_and_the_permissions_stay():
    Path("real").touch(0o600)
    Path("link").symlink_to("real")
    OutputFile("link").write(b"new")
    assert (Path("real").read_bytes(), Path("real").stat().st_mode & 0o777) == (b"new", 0o600)


@posix
@pytest.mark.parametrize(
    ("end", "code"), [("1 / 0", 1), ("signal.raise_signal(signal.SIGTERM)", -signal.SIGTERM)], ids=["error", "kill"]
)
def test_an_unfinished_write_changes_nothing(end, code):
    Path("out").write_text("old")
    program = "import signal\nfrom speakerid.output.files import OutputFile\n"
    program += f"with OutputFile('out', force=True).open() as file: file.write(bytes(99_999)); {end}"
    assert subprocess.run([sys.executable, "-c", program], stderr=subprocess.DEVNULL).returncode == code
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"out": "old"}


@posix
def test_standard_output_as_a_pipe_and_as_a_file():
    program = "from speakerid.output.files import OutputFile\n"
    program += "print('a', flush=True); OutputFile('/dev/stdout').write(b'b'); print('c')"
    assert subprocess.check_output([sys.executable, "-c", program]) == b"a\nbc\n"
    with Path("out").open("w") as file:
        subprocess.run([sys.executable, "-c", program], stdout=file, check=True)
    assert Path("out").read_bytes() == b"a\nbc\n"
