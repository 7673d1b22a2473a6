import io
import struct

import numpy as np
import pytest
import soundfile

from speakerid.audio.decode import load, probe
from speakerid.sources import Clip

SAMPLES = np.random.default_rng(0).integers(-9000, 9000, 160_000).astype(np.int16)
ID3 = b"ID3\3\0\0\0\0\x10\0" + b"\x55" * 2048
ID3V1 = b"TAG" + b"U" * 125


def saved(samples, format="WAV", subtype="PCM_16", endian=None):
    file = io.BytesIO()
    soundfile.write(file, samples, 16_000, subtype, endian, format)
    return file.getvalue()


def understated(seconds=3, **options):
    """All the samples, under the header that was written when only some were there."""
    whole, early = saved(SAMPLES, **options), saved(SAMPLES[: seconds * 16_000], **options)
    header_bytes = len(whole) - SAMPLES.nbytes
    return early[:header_bytes] + whole[header_bytes:]


def chunk(name, size, order="<"):
    return name + struct.pack(order + "I", size) + b"\x55" * size + bytes(size % 2)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "sound"


@pytest.mark.parametrize("seconds", [0, 3])
@pytest.mark.parametrize(
    "format, endian",
    [("WAV", "BIG"), *((name, None) for name in ("WAV", "WAVEX", "RF64", "W64", "AIFF", "CAF", "AU", "NIST"))],
)
def test_a_header_that_states_too_little(path, format, endian, seconds):
    path.write_bytes(understated(seconds, format=format, endian=endian))
    np.testing.assert_array_equal(load(path) * 32768, SAMPLES)
    np.testing.assert_array_equal(load(Clip(path, 8, 9)) * 32768, SAMPLES[128_000:144_000])


def test_a_flac_that_states_too_little(path):
    flac = saved(SAMPLES, "FLAC")
    path.write_bytes(flac[:22] + (48_000).to_bytes(4) + flac[26:])
    np.testing.assert_array_equal(load(path) * 32768, SAMPLES)
    np.testing.assert_array_equal(load(Clip(path, 8, 9)) * 32768, SAMPLES[128_000:144_000])


@pytest.mark.parametrize("seconds", [0, 3, 10])
@pytest.mark.parametrize(
    "format, tags",
    [
        ("WAV", chunk(b"LIST", 5001) + chunk(b"abcd", 700)),
        ("WAV", chunk(b"id3 ", 300_000) + ID3V1),
        ("WAV", ID3),
        ("WAV", ID3V1),
        ("AIFF", chunk(b"ID3 ", 5000, ">")),
    ],
    ids=["list", "cover", "id3", "id3v1", "aiff"],
)
def test_tags_are_not_sound(path, format, tags, seconds):
    path.write_bytes(understated(seconds, format=format) + tags)
    np.testing.assert_array_equal(load(path) * 32768, SAMPLES)


@pytest.mark.parametrize("tail", [chunk(b"Fake", 9000), chunk(b"LIST", 9000)[:4000], bytes(100)], ids=len)
@pytest.mark.parametrize("count", [0, 16_001])
def test_a_true_header_is_believed(path, tail, count):
    path.write_bytes(saved(SAMPLES[:count], subtype="PCM_U8") + tail)
    assert len(load(path)) == count


def test_a_wav_whose_size_has_wrapped_at_4_gb(path):
    with path.open("wb") as file:
        file.write(saved(np.zeros((48_000, 2), np.int16)))
        file.seek(44 + 4 * 16_000 * 70_000)
        file.write(SAMPLES.repeat(2).tobytes())
    np.testing.assert_array_equal(load(Clip(path, 70_000)) * 32768, SAMPLES)
    assert probe(Clip(path, 70_005)).seconds == pytest.approx(5)
    path.unlink()
