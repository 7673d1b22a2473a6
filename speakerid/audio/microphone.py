"""Sound as it happens: from a microphone through PortAudio, or as raw PCM from a pipe."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from speakerid.errors import AudioError, SettingError

CHUNK_SECONDS = 0.25
BUFFER_SECONDS = 0.5
"""Asked of the device, so that no sound is lost while a chunk is scored."""
MUTE_SECONDS = 3.0
_FILE_SIGNATURES = (b"RIFF", b"fLaC", b"OggS", b"FORM", b".snd")


@dataclass(frozen=True)
class Feed:
    name: str
    sample_rate: int
    chunks: Iterator[NDArray[Any]]
    """A quarter of a second each."""


def raw_pcm(pipe: BinaryIO, *, sample_rate: int, channels: int = 1, channel: int | None = None) -> Feed:
    """Signed 16-bit little-endian samples, the channels interleaved. `channel` counts from 1."""
    if channel is not None and channel > channels:
        raise SettingError(f"there is no channel {channel} in {channels}; give the number of channels with --channels")

    def chunks() -> Iterator[NDArray[Any]]:
        size = 2 * channels * round(CHUNK_SECONDS * sample_rate)
        data = pipe.read(size)
        if data.startswith(_FILE_SIGNATURES):
            raise AudioError(
                "standard input holds an audio file, not raw PCM; send bare samples (arecord -t raw, ffmpeg -f s16le), "
                "or use `speakerid timeline -`"
            )
        while frames := len(data) // (2 * channels):
            samples = np.frombuffer(data, "<i2", frames * channels).reshape(frames, channels)
            yield samples if channel is None else samples[:, channel - 1]
            data = pipe.read(size)

    return Feed("standard input", sample_rate, chunks())


def microphones() -> dict[int, str]:
    """The name of each device that can record, by its number. Raises AudioError if there is none."""
    found = {each["index"]: each["name"] for each in _sounddevice().query_devices() if each["max_input_channels"]}
    if not found:
        raise AudioError("no microphone was found; plug one in, and let this terminal use it in the system's settings")
    return found


@contextmanager
def microphone(
    device: int | str | None = None, *, channel: int | None = None, warn: Callable[[str], None] | None = None
) -> Iterator[Feed]:
    """Mono float32 at the device's own rate. `device` is a number or part of a name; by default the system's choice.

    `warn` is told once if sound is lost, and once if the device starts with nothing but zeros.
    """
    sounddevice, known = _sounddevice(), microphones()
    remedy = "choose with --device from " + ", ".join(f"{number} ({name})" for number, name in known.items())
    wanted = int(device) if isinstance(device, str) and device.isdecimal() else device
    try:
        about = sounddevice.query_devices(wanted, "input")
    except (ValueError, OverflowError, sounddevice.PortAudioError):
        cause = "there is no default microphone" if device is None else f"{device!r} is not exactly one microphone"
        raise AudioError(f"{cause}; {remedy}") from None
    name, rate = about["name"], round(about["default_samplerate"])
    if (channels := channel or 1) > about["max_input_channels"]:
        raise AudioError(f"{name}: there is no channel {channel}, as it has only {about['max_input_channels']}")
    try:
        with sounddevice.InputStream(rate, device=about["index"], channels=channels, latency=BUFFER_SECONDS) as stream:
            yield Feed(name, rate, _recorded(stream, name, warn or (lambda message: None)))
    except sounddevice.PortAudioError as error:
        raise AudioError(f"{name}: cannot record ({error.args[0]}); see that it is plugged in, or {remedy}") from error


def _recorded(stream: Any, name: str, warn: Callable[[str], None]) -> Iterator[NDArray[Any]]:
    frames, count, has_lost, has_sound = round(CHUNK_SECONDS * stream.samplerate), 0, False, False
    while True:
        samples, overflowed = stream.read(frames)
        if overflowed and not has_lost:
            warn(f"{name}: some sound was lost, as this computer fell behind; later times are early by that much")
        count, has_lost, has_sound = count + 1, has_lost or overflowed, has_sound or samples[:, -1].any()
        if not has_sound and count == round(MUTE_SECONDS / CHUNK_SECONDS):
            warn(f"{name}: it gives only silence; unmute it, and let this terminal use it in the system's settings")
        yield samples[:, -1]


def _sounddevice() -> Any:
    try:
        import sounddevice
    except ImportError:
        raise AudioError('the microphone needs the extra `mic`; run `pip install ".[mic]"` in your clone') from None
    except OSError:
        raise AudioError(
            "the microphone needs the PortAudio library; install it (on Debian and Ubuntu, libportaudio2)"
        ) from None
    except Exception as error:
        # Importing starts PortAudio. The error's class cannot be named, as it belongs to the module that failed.
        if type(error).__name__ != "PortAudioError":
            raise
        raise AudioError(
            f"the sound system cannot be started ({error.args[0]}); see that it is running, "
            "or record with another program and give the file"
        ) from None
    return sounddevice
