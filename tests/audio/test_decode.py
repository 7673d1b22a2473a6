import io
import os
import struct
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy.signal import correlate, resample_poly

from speakerid.audio import opening, reader
from speakerid.audio.decode import load, probe, read_blocks
from speakerid.audio.files import AudioFiles
from speakerid.errors import AudioError, NotAudioError, SettingError
from speakerid.sources import Clip

CODECS = {
    "m4a": ("ipod", "aac"),
    "aac": ("adts", "aac"),
    "webm": ("webm", "libopus"),
    "mp3": ("mp3", "libmp3lame"),
    "ts": ("mpegts", "mp2"),
    "mka": ("matroska", "flac"),
}


def sweep(seconds=1.0, rate=16000):
    """A rising tone, in which no two stretches are alike."""
    time = np.arange(round(seconds * rate)) / rate
    return (0.5 * np.sin(2 * np.pi * (200 * time + 1400 * time**2 / seconds))).astype(np.float32)


def pcm(seconds=1.0, rate=16000):
    return (sweep(seconds, rate) * 32768).astype(np.int16)


def saved(samples, rate=16000, format="WAV", subtype=None):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=format)
    return file.getvalue()


def encoded(samples, container, codec, rate=48000, **options):
    file = io.BytesIO()
    with av.open(file, "w", format=container, options=options) as output:
        stream = output.add_stream(codec, rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        output.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def content(kind, seconds=1.0):
    if kind in CODECS:
        return encoded(sweep(seconds, 48000), *CODECS[kind])
    return saved(sweep(seconds), format=kind.upper())


def similarity(first, second):
    """The best normalised correlation at any delay."""
    first, second = first - first.mean(), second - second.mean()
    return correlate(first, second).max() / (np.linalg.norm(first) * np.linalg.norm(second))


def with_flac_length(flac, frames):
    fields = int.from_bytes(flac[18:26]) >> 36 << 36 | frames
    return flac[:18] + fields.to_bytes(8) + flac[26:]


@pytest.fixture
def write(tmp_path):
    def write(data, name="sound"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


@pytest.mark.parametrize("format", ["WAV", "FLAC", "AIFF", "NIST", "RF64"])
@pytest.mark.parametrize("name", ["sound", "sound.raw", "sound.txt", "sound.m4a", "a:b 声.WAV"])
def test_16_bit_mono_is_exact_whatever_the_name(write, format, name):
    samples = np.arange(-32768, 32768).astype(np.int16)
    result = load(write(saved(samples, format=format), name))
    assert result.dtype == np.float32
    np.testing.assert_array_equal(result * 32768, samples)


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 96000])
def test_resampling_agrees_with_scipy(rate):
    samples = sweep(4, rate)
    result = load(samples, sample_rate=rate)
    assert len(result) == 64000
    np.testing.assert_allclose(result[200:-200], resample_poly(samples, 16000, rate)[200:-200], atol=3e-3)


@pytest.mark.parametrize("kind", [*CODECS, "ogg"])
def test_compressed_formats_and_their_clips(write, kind, capfd):
    path = write(content(kind, 8))
    whole = load(path)
    assert len(whole) == pytest.approx(8 * 16000, abs=1000)
    assert similarity(whole, sweep(8)) > 0.97
    for start, end in [(0, 1), (0.5, 2), (5.25, 6), (7, None)]:
        clip, wanted = load(Clip(path, start, end)), whole[int(start * 16000) : end and end * 16000]
        assert len(clip) == pytest.approx(len(wanted), abs=16)
        assert abs(correlate(clip, wanted).argmax() - len(wanted) + 1) <= (160 if kind == "ogg" else 16)
    with pytest.raises(AudioError, match="nothing at that time"):
        load(Clip(path, 60, 61))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("format, subtype", [("FLAC", None), ("WAV", None), ("WAV", "FLOAT"), ("WAV", "GSM610")])
def test_a_clip_is_that_stretch_of_the_file(write, format, subtype):
    path = write(saved(sweep(3), format=format, subtype=subtype))
    np.testing.assert_allclose(load(Clip(path, 0.5, 2.25)), load(path)[8000:36000], atol=1e-6)
    np.testing.assert_allclose(load(Clip(path, 0.75, 1e300)), load(path)[12000:], atol=1e-6)


@pytest.mark.parametrize("start, end", [(-1, 1), (2, 1), (1, 1), (np.nan, 1), (0, np.nan), (5, None), (1e300, None)])
def test_impossible_clips(write, start, end):
    with pytest.raises(AudioError, match=r"sound \["):
        load(Clip(write(content("wav")), start, end))


@pytest.mark.parametrize("dtype", ["int16", "int32", "float32", "float64"])
def test_an_array_gives_the_samples_of_its_file(write, dtype):
    path = write(saved(np.stack([pcm(4, 44100), pcm(4, 44100)[::-1]], 1), 44100))
    samples, rate = soundfile.read(path, dtype=dtype)
    before = samples.copy()
    for array in (samples, samples.T.copy(), samples.astype(samples.dtype.newbyteorder())):
        np.testing.assert_array_equal(load(array, sample_rate=rate), load(path))
    np.testing.assert_array_equal(samples, before)


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32", "float64"])
def test_16_bit_values_in_a_wider_type(dtype):
    np.testing.assert_array_equal(load(pcm().astype(dtype), sample_rate=16000) * 32768, pcm())


def test_unsigned_samples_are_centred():
    assert load(np.array([0, 128, 192], np.uint8), sample_rate=16000).tolist() == [-1, 0, 0.5]


@pytest.mark.parametrize(
    "source, rate, cause",
    [
        (np.zeros(9), None, "pass sample_rate"),
        (np.zeros(9), 16, "outside"),
        (np.zeros(9), "16000", "number of hertz"),
        (np.zeros(9), np.nan, "number of hertz"),
        (np.zeros((2, 3, 4)), 16000, "shape"),
        (np.zeros((65, 900)), 16000, "65 channels"),
        (np.zeros(9, complex), 16000, "complex"),
        (np.broadcast_to(np.int16(0), 4000 * 25 * 3600), 4000, "24 hours"),
        ([0.0], 16000, "list is not a recording"),
    ],
)
def test_bad_arrays(source, rate, cause):
    with pytest.raises(AudioError, match=f"^<array>: .*{cause}"):
        load(source, sample_rate=rate)


@pytest.mark.parametrize("scale", [2.0**15, 2.0**31, 1e30, 1e300])
def test_wild_floats_keep_their_shape_across_blocks(write, scale):
    samples = sweep(20).astype(float) * np.linspace(0, 1, 320000)
    result = load(write(saved(samples * scale, subtype="DOUBLE")))
    assert 0.2 < result.max() <= 2
    np.testing.assert_allclose(result / result.max(), samples / samples.max(), atol=1e-6)


def test_glitches_become_silence_and_leave_the_rest(write):
    samples, wanted = sweep(), sweep()
    samples[[5, 50, 500]], wanted[[5, 50, 500]] = [np.nan, -np.inf, 1e30], 0
    np.testing.assert_array_equal(load(write(saved(samples, subtype="FLOAT"))), wanted)


def test_one_channel_can_be_picked():
    call = np.stack([sweep(), sweep()[::-1]], 1)
    np.testing.assert_array_equal(load(call, sample_rate=16000, channel=2), call[:, 1])
    with pytest.raises(AudioError, match="no channel 3"):
        load(call, sample_rate=16000, channel=3)
    with pytest.raises(SettingError, match="count from 1"):
        load(call, sample_rate=16000, channel=0)


@pytest.mark.parametrize("kind", ["flac", "m4a"])
def test_file_objects_and_pipes(write, kind):
    data = content(kind)
    wanted, file = load(write(data)), io.BytesIO(data)
    for _ in range(2):
        np.testing.assert_array_equal(load(file), wanted)
    output, entry = os.pipe()

    def feed():
        with os.fdopen(entry, "wb") as pipe:
            pipe.write(data)

    threading.Thread(target=feed).start()
    with os.fdopen(output, "rb") as pipe:
        np.testing.assert_array_equal(load(pipe), wanted)
        assert not pipe.closed


def test_an_endless_pipe_is_refused(monkeypatch):
    class Endless:
        read = staticmethod(bytes)

    monkeypatch.setattr(opening, "MAX_PIPE_GIGABYTES", 0.002)
    with pytest.raises(AudioError, match="through a pipe"):
        load(Endless())


def test_unusable_sources_are_named_with_the_cause(write, tmp_path):
    closed = io.BytesIO()
    closed.close()
    for source, cause in [
        (tmp_path / "none.wav", r"none\.wav: no such file"),
        (tmp_path, "folder"),
        (write(b"", "empty.wav"), r"empty\.wav: it is empty"),
        ("a\0b", "not a valid file name"),
        ("a" * 5000, "cannot be read"),
        (f"file://{write(content('wav'))}", "only local files"),
        (io.StringIO("text"), "open as text"),
        (closed, "closed"),
        (write(content("m4a")[:3000], "cut.m4a"), r"cut\.m4a: the audio is damaged"),
    ]:
        with pytest.raises(AudioError, match=cause) as caught:
            load(source)
        assert not isinstance(caught.value, NotAudioError)


@pytest.mark.parametrize(
    "data",
    [
        b"Dear Ada,\n" * 500,
        ("Dear Ada,\n" * 500).encode("utf-16"),
        b"\x89PNG\r\n\x1a\n" + bytes(99),
        bytes(9999),
        np.random.default_rng(0).bytes(99999),
        b"ffconcat version 1.0\nfile real.aac\n",
        b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.aac\n#EXT-X-ENDLIST\n",
    ],
    ids=["text", "utf-16", "picture", "zeros", "random", "concat", "playlist"],
)
@pytest.mark.parametrize("name", ["sound.wav", "sound.mp3", "sound.au", "sound.m3u8"])
def test_other_content_is_not_audio(write, data, name, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    write(content("aac", 0.1), "real.aac")
    with pytest.raises(NotAudioError, match=name):
        load(write(data, name))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("format", ["WAV", "AIFF", "FLAC"])
def test_no_samples_yield_nothing(write, format):
    empty = saved(pcm(0), format=format) if format != "FLAC" else with_flac_length(content("flac"), 0)[:42]
    if format == "FLAC":
        empty = empty[:4] + b"\x80" + empty[5:]
    assert list(read_blocks(write(empty))) == []
    assert load(write(empty)).shape == (0,)


@pytest.mark.parametrize("riff, size", [(0, 0), (36, 0), (2**32 - 1, 2**32 - 1), (2**31, 2**31 - 36)])
def test_a_wav_with_no_length(write, riff, size):
    data = saved(pcm())
    data = data[:4] + struct.pack("<I", riff) + data[8:40] + struct.pack("<I", size) + data[44:]
    np.testing.assert_array_equal(load(write(data)) * 32768, pcm())


@pytest.mark.parametrize("frames", [0, 16000 * 3600])
def test_a_flac_with_no_length_or_too_much(write, frames):
    path = write(with_flac_length(saved(pcm(), format="FLAC"), frames))
    np.testing.assert_array_equal(load(path) * 32768, pcm())


@pytest.mark.parametrize("kind", ["wav", "flac", "ogg", "mp3", "aac", "webm"])
def test_a_truncated_file_gives_what_is_there(write, kind, capfd):
    data = content(kind, 20)
    result = load(write(data[: len(data) * 3 // 4]))
    assert 10 < len(result) / 16000 < 17
    assert similarity(result, sweep(20)[: len(result)]) > 0.95
    assert capfd.readouterr().err == ""


def test_damage_in_the_middle_loses_only_that_part(write):
    data = bytearray(saved(pcm(40), format="FLAC"))
    data[len(data) // 2 : len(data) // 2 + 300] = bytes(300)
    result = load(write(data))
    assert 39 < len(result) / 16000 <= 40
    np.testing.assert_array_equal(result[-16000:] * 32768, pcm(40)[-16000:])


@pytest.mark.parametrize("container, codec", [("mp3", "libmp3lame"), ("adts", "aac"), ("ogg", "libopus")])
def test_joined_files_are_read_to_the_end(write, container, codec):
    parts = [encoded(sweep(2, rate), container, codec, rate) for rate in (48000, 24000)]
    assert len(load(write(b"".join(parts)))) / 16000 == pytest.approx(4, abs=0.25)


@pytest.mark.parametrize("codec, layout", [("alac", "7.1(wide)"), ("alac", "stereo"), ("pcm_s24le", "stereo")])
def test_channels_through_ffmpeg(write, codec, layout):
    channels = av.AudioLayout(layout).nb_channels
    samples = np.stack([pcm() // (number + 1) for number in range(channels)], 1)
    file = io.BytesIO()
    with av.open(file, "w", format="mov") as output:
        stream = output.add_stream(codec, rate=16000, layout=layout)
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), format="s16", layout=layout)
        frame.sample_rate, frame.pts = 16000, 0
        output.mux(stream.encode(frame) + stream.encode(None))
    np.testing.assert_array_equal(load(file, channel=channels) * 32768, samples[:, -1])


@pytest.mark.parametrize("padding", [0, 2**14])
def test_an_untidy_id3_tag_is_passed_in_silence(write, padding, capfd):
    bare = saved(sweep(3), format="MP3")
    frames = b"COMM\0\0\0\4\0\0\0eng" + bytes(padding)
    tag = b"ID3\3\0\0" + bytes(len(frames) >> shift & 127 for shift in (21, 14, 7, 0)) + frames
    np.testing.assert_array_equal(load(write(tag + bare)), load(write(bare)))
    assert capfd.readouterr().err == ""


def test_amr_comfort_noise_keeps_its_time(write):
    speech, comfort_noise, no_data = b"\x3c" + bytes(range(31)), b"\x44" + bytes(5), b"\x7c"
    assert len(load(write(b"#!AMR\n" + (speech * 10 + comfort_noise + no_data * 9) * 5))) == 2 * 16000


@pytest.mark.parametrize(
    "rate, channels, cause", [(1, 1, "1 Hz"), (2**30, 1, "Hz"), (16000, 65, "65 channels"), (16000, 30000, "")]
)
def test_headers_past_the_limits(write, rate, channels, cause):
    data = saved(pcm())
    with pytest.raises(AudioError, match=cause or None):
        next(read_blocks(write(data[:22] + struct.pack("<HI", channels, rate) + data[28:])))


def test_length_is_limited_whether_or_not_it_is_stated(write, monkeypatch):
    with pytest.raises(AudioError, match="24 hours"):
        next(read_blocks(write(with_flac_length(content("flac"), 2**36 - 1))))
    monkeypatch.setattr(reader, "MAX_FILE_HOURS", 0.5 / 3600)
    with pytest.raises(AudioError, match="longer than the limit"):
        load(write(with_flac_length(content("flac"), 0)))


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_U8", "ULAW"])
def test_probe(write, subtype):
    samples = np.zeros((8000, 2), np.int16)
    samples[:800, 1] = 32767
    path = write(saved(samples, 8000, subtype=subtype))
    info = probe(path)
    assert (info.sample_rate, info.channels, info.seconds, info.format) == (8000, 2, 1, f"WAV ({subtype})")
    assert (info.clipped_share, probe(path, channel=1).clipped_share) == (0.1, 0)


def test_memory_is_bounded(write):
    path = write(saved(np.zeros((44100 * 120, 2), np.int16), 44100))
    tracemalloc.start()
    try:
        assert sum(map(len, read_blocks(path))) == 120 * 16000
        assert tracemalloc.get_traced_memory()[1] < 6e6
    finally:
        tracemalloc.stop()


def test_threads_do_not_disturb_each_other(write):
    paths = [write(content(kind), kind) for kind in ("flac", "m4a", "mp3", "wav")]
    with ThreadPoolExecutor(4) as pool:
        for result, wanted in zip(pool.map(load, paths * 10), [load(path) for path in paths] * 10, strict=True):
            np.testing.assert_array_equal(result, wanted)


def test_common_formats_do_not_import_pyav(write, tmp_path):
    for kind in ("wav", "flac", "ogg", "mp3"):
        write(content(kind), kind)
    write(b"words", "notes.txt")
    script = (
        "import sys; from speakerid.audio import decode, files;"
        "print(len([decode.load(path) for path in files.AudioFiles(sys.argv[1])]), 'av' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split() == ["4", "False"]


def assert_finite_or_refused(source, **options):
    try:
        samples = load(source, **options)
    except AudioError as error:
        assert "\n" not in str(error)
    else:
        assert samples.dtype == np.float32 and samples.ndim == 1
        assert np.all(np.abs(samples) < 100)


@pytest.mark.parametrize("kind", ["wav", "flac", "ogg", "aiff", *CODECS])
def test_any_damage_gives_finite_samples_or_our_error(kind):
    clean = content(kind, 0.3)
    places = st.integers(0, 80) | st.integers(0, len(clean) - 1)

    @given(st.dictionaries(places, st.integers(0, 255), max_size=8), st.none() | places)
    def check(changes, length):
        data = bytearray(clean)
        for place, byte in changes.items():
            data[place] = byte
        assert_finite_or_refused(io.BytesIO(data[:length]))

    check()


@pytest.mark.filterwarnings("error")
@settings(max_examples=150)
@given(
    arrays.arrays(
        arrays.integer_dtypes() | arrays.unsigned_integer_dtypes() | arrays.floating_dtypes(),
        arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=40),
    ),
    st.sampled_from([4000, 16000, 44100]),
)
def test_any_array_gives_finite_samples_or_our_error(array, rate):
    assert_finite_or_refused(array, sample_rate=rate)


def test_every_saved_form_of_one_voice_is_that_voice(data, capfd):
    reference = load(data / "formats/same-voice/reference.wav")
    paths = list(AudioFiles(data / "formats/same-voice"))
    assert len(paths) >= 34
    for path in paths:
        assert similarity(load(path), reference) > 0.7, path
    assert all(probe(path).seconds > 0 for path in AudioFiles(data / "formats/public"))
    assert capfd.readouterr().err == ""
