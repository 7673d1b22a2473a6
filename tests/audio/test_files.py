import os
import sys

import numpy as np
import pytest
import soundfile

from speakerid.audio.files import AudioFiles
from speakerid.audio.signatures import HEAD_BYTES, looks_like_media


def fill(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def found(folder):
    files = AudioFiles([folder])
    return [os.path.relpath(path, folder).replace(os.sep, "/") for path in files], files.skipped


def test_audio_is_found_in_order_and_the_rest_is_counted(tmp_path):
    audio = {"a/z.WAV": b"broken", "a b.m4a": b"", "b/c/memo": b"fLaC", "b/memo.txt": b"OggS", "声.mp3": b""}
    other = {
        ".DS_Store": b"\0\0\0\1Bud1",
        "a/._z.WAV": b"\0\5\x16\7",
        ".Trashes/old.wav": b"",
        "__MACOSX/a/._z.WAV": b"",
        "notes.txt": "Good day".encode("utf-16"),
        "code.ts": b"let wav = 1",
        "photo.jpg": b"\xff\xd8\xff\xe0",
        "photo.heic": b"\0\0\0\x18ftypheic",
        "photo.webp": b"RIFF\0\0\0\0WEBP",
        "speakers.db": b"SQLite format 3\0",
        "wav": b"",
    }
    fill(tmp_path, other | audio)
    assert found(tmp_path) == (list(audio), len(other))


def test_named_files_pass_through_as_typed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(tmp_path, {"notes.txt": b"", "calls/a.wav": b"", "-/b.wav": b""})
    assert list(AudioFiles(["./notes.txt", "missing", "-", "./calls/"])) == [
        "./notes.txt",
        "missing",
        "-",
        "./calls/a.wav",
    ]


def test_paths_are_taken_lazily():
    def paths():
        yield "first.wav"
        raise AssertionError("read too far")

    assert next(iter(AudioFiles(paths()))) == "first.wav"


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes and names of raw bytes")
def test_links_pipes_and_undecodable_names(tmp_path):
    latin = os.fsdecode(b"caf\xe9.wav")
    fill(tmp_path, {"elsewhere/a.wav": b"", f"top/{latin}": b""})
    top = tmp_path / "top"
    for name, target in {"link": "../elsewhere", "loop": ".", "gone.wav": "none", "self": "self"}.items():
        (top / name).symlink_to(target)
    os.mkfifo(top / "pipe.wav")
    assert found(top) == ([latin, "gone.wav", "link/a.wav"], 2)


@pytest.mark.parametrize("format", ["WAV", "RF64", "W64", "AIFF", "AU", "CAF", "FLAC", "OGG", "MP3", "NIST", "VOC"])
def test_audio_without_an_extension(tmp_path, format):
    soundfile.write(tmp_path / "memo", np.zeros(4000), 16000, format=format)
    assert found(tmp_path) == (["memo"], 0)


def test_real_formats_are_known_by_content(data):
    paths = list(AudioFiles(data / "formats"))
    assert len(paths) > 60
    for path in paths:
        with open(path, "rb") as file:  # noqa: PTH123
            assert looks_like_media(file.read(HEAD_BYTES)), path
