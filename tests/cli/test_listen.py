import ctypes.util
import importlib.util
import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr

from speakerid import Recognizer
from speakerid.cli.record import meter

ORDER = ["linda", "john", "cori", "john", "linda", "cori"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


@pytest.fixture(scope="module")
def pcm(samples):
    return soundfile.read(samples / "conversation.flac", dtype="int16")[0]


@pytest.fixture
def piped(spawn, sample_store, tmp_path):
    def run(data, *options):
        (tmp_path / "input").write_bytes(data)
        with (tmp_path / "input").open("rb") as file:
            process = spawn("listen", "-", "--rate", 16_000, "--db", sample_store, *options, stdin=file)
        return *process.communicate(timeout=60), process.returncode

    return run


@pytest.fixture
def alsa(tmp_path):
    """Makes an environment whose only ALSA device plays some 16 kHz samples into real PortAudio, or which has none."""
    if not importlib.util.find_spec("sounddevice"):
        pytest.skip("needs sounddevice")
    if sys.platform != "linux" or not ctypes.util.find_library("portaudio"):
        pytest.skip("needs PortAudio on ALSA: install libportaudio2")

    def environment(samples):
        device = "pcm.absent { type hw; card 31 }"
        if samples is not None:
            # The file plugin passes bytes on as they are, and PortAudio opens it for float32 at 44.1 kHz.
            padded = np.concatenate([samples, np.zeros(16_000, np.float32)])
            soxr.resample(padded, 16_000, 44_100).tofile(tmp_path / "sound.raw")
            source = f'file "/dev/null"; infile "{tmp_path}/sound.raw"; format raw'
            device = f"pcm.default {{ type file; slave.pcm {{ type null }}; {source} }}"
        (tmp_path / "alsa.conf").write_text(device)
        nowhere = {"PULSE_SERVER": f"unix:{tmp_path}/none", "JACK_DEFAULT_SERVER": tmp_path.name}
        return os.environ | nowhere | {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}

    return environment


def events(output, kind):
    return [event for event in map(json.loads, output.splitlines()) if event["event"] == kind]


def test_a_pipe_gives_the_turns_of_its_file(piped, invoke, pcm, samples, sample_store):
    output, _, code = piped(pcm.tobytes() + b"\x01", "--json")
    turns = json.loads(invoke("timeline", samples / "conversation.flac", "--db", sample_store, "--json").stdout)[
        "turns"
    ]
    assert code == 0
    assert events(output, "turn") == [{"event": "turn", **turn} for turn in turns]
    assert [event["speaker"] for event in events(output, "speaking")] == ORDER


def test_one_channel_of_two(piped, pcm):
    both = np.stack([pcm[66_000:156_000], pcm[:90_000]], axis=1)
    output, _, _ = piped(both.tobytes(), "--channels", 2, "--channel", 1)
    assert [line.split()[-1] for line in output.split("\n\n")[0].splitlines()] == ["john"]


def test_channels_in_opposite_phase(piped, pcm):
    output, _, _ = piped(np.stack([pcm, -pcm], axis=1).tobytes(), "--channels", 2, "--json")
    assert [event["speaker"] for event in events(output, "turn")] == ORDER


def test_a_file_is_not_taken_for_raw_samples(piped, samples):
    _, errors, code = piped((samples / "conversation.flac").read_bytes())
    assert code == 1
    assert "not raw PCM" in errors


@posix
def test_names_come_while_the_pipe_is_open_and_ctrl_c_sums_up(spawn, sample_store, pcm):
    process = spawn("listen", "-", "--rate", 16_000, "--db", sample_store, stdin=subprocess.PIPE)
    process.stdin.buffer.write(pcm[:40_000].tobytes())
    process.stdin.flush()
    assert process.stdout.readline().endswith("linda\n")
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == 0
    assert "Talk time" in process.stdout.read()


@pytest.mark.parametrize("arguments", [("-",), ("a.wav",), ("--rate", "16000"), ("-", "--rate", "16")])
def test_usage(invoke, sample_store, arguments):
    assert invoke("listen", *arguments, "--db", sample_store).exit_code == 2


def test_without_the_extra(invoke, sample_store, monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    result = invoke("listen", "--db", sample_store)
    assert result.exit_code == 1
    assert 'pip install ".[mic]"' in result.stderr


def test_a_sound_system_that_does_not_start(invoke, tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text(
        "class PortAudioError(Exception): ...\nraise PortAudioError('no host', -1)"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    result = invoke("listen", "--devices")
    assert result.exit_code == 1
    assert "the sound system cannot be started (no host)" in result.stderr


def test_listens_to_a_microphone(spawn, alsa, sample_store, pcm):
    process = spawn("listen", "--db", sample_store, "--device", "def", env=alsa(pcm.astype(np.float32) / 32768))
    assert [process.stdout.readline().split()[-1] for _ in ORDER] == ORDER
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == 0


def test_no_microphone_and_the_wrong_one(spawn, alsa, sample_store):
    if os.path.exists("/dev/snd"):  # noqa: PTH110
        pytest.skip("this machine has a sound card")
    process = spawn("listen", "--db", sample_store, env=alsa(None))
    assert process.communicate(timeout=60)[1].startswith("Error: no microphone was found")
    process = spawn("listen", "--db", sample_store, "--device", "headset", env=alsa(np.zeros(1, np.float32)))
    assert process.communicate(timeout=60)[1].endswith("choose with --device from 0 (default)\n")
    assert process.returncode == 1


def test_records_a_speaker_with_a_meter(spawn, alsa, samples, tmp_path):
    john = np.concatenate(
        [soundfile.read(file, dtype="float32")[0] for file in (samples / "enroll" / "john").iterdir()]
    )
    environment, (screen, terminal) = alsa(john), os.openpty()
    with os.fdopen(screen, "rb", buffering=0) as shown, os.fdopen(terminal, "wb") as errors:
        process = spawn("enroll", "John", "--record", 8, "--db", tmp_path / "new.db", env=environment, stderr=errors)
        assert process.communicate(timeout=60)[0].startswith("John: added 1 recording")
        assert b"] 4 of 15 s" in shown.read(1 << 16)
    with Recognizer(tmp_path / "new.db") as recognizer:
        assert recognizer.recordings("John")[0].seconds == pytest.approx(8)
        assert recognizer.identify(samples / "test" / "john" / "1.flac").speaker == "John"


def test_a_muted_microphone_enrolls_nobody(spawn, alsa, tmp_path):
    process = spawn("enroll", "Ada", "--record", 4, "--db", tmp_path / "new.db", env=alsa(np.zeros(80_000, np.float32)))
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 1
    assert "unmute it" in errors
    assert not (tmp_path / "new.db").exists()


def test_a_bad_name_is_refused_before_recording(invoke, store, monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    assert "clashes with 'john'" in invoke("enroll", "JOHN", "--record", 5, "--db", store).stderr


def test_the_meter():
    assert meter(0, 0, 20) == "Level [            ]          Speech [            ] 0 of 15 s  20 s left"
    assert meter(10**-1.5, 5, 0.1) == "Level [######      ]          Speech [####        ] 5 of 15 s  1 s left"
    assert "too loud" in meter(1, 600, 600)
    assert len(meter(1, 9999, 600)) <= 79
