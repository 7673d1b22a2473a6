import io
import signal
from fractions import Fraction

import av
import numpy as np
import pytest
import soxr
from scipy.signal import correlate

from speakerid.audio.clock import placed
from speakerid.audio.decode import load, probe
from speakerid.audio.view import View
from speakerid.errors import AudioError, SettingError
from speakerid.sources import Clip

RATE = 16_000
ADA, BOB = (soxr.resample(np.random.default_rng(seed).normal(0, 0.1, 12_000), 3000, RATE) for seed in (1, 2))
"""Four seconds each of low noise, which every codec keeps and in which no two stretches are alike."""
CODECS = [("webm", "libopus"), ("mp4", "aac"), ("matroska", "flac"), ("mpegts", "mp2"), ("ogg", "libopus")]


def muxed(container, codec, *tracks, picture_at=None, rate=48_000, languages=(), default=0, title="plain"):
    """A file's bytes. Each track is a list of (start in seconds, 16 kHz samples)."""
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        output.metadata["title"] = title
        streams = [output.add_stream(codec, rate=rate, layout="mono") for _ in tracks]
        for index, (stream, language) in enumerate(zip(streams, languages, strict=False)):
            stream.metadata["language"] = language
            if default and index == default:
                stream.disposition = 1
        packets = []
        if picture_at is not None:
            video = output.add_stream("mpeg2video", rate=25, width=16, height=16)
            for index in range(250):
                picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
                picture.pts = 25 * picture_at + index
                packets += video.encode(picture)
            packets += video.encode(None)
        for stream, parts in zip(streams, tracks, strict=True):
            # Encoded in one run and then moved, since an encoder's own queue would close the gaps.
            samples = soxr.resample(np.concatenate([part for _, part in parts]), RATE, rate).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts, frame.time_base = rate, 0, Fraction(1, rate)
            firsts = np.cumsum([0] + [len(part) / RATE for _, part in parts])[:-1]
            for packet in stream.encode(frame) + stream.encode(None):
                if packet.pts is not None:
                    part = max(0, np.searchsorted(firsts, float(packet.pts * packet.time_base), "right") - 1)
                    packet.pts = packet.dts = packet.pts + round((parts[part][0] - firsts[part]) / packet.time_base)
                    packets.append(packet)
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return file.getvalue()


@pytest.fixture
def write(tmp_path):
    def write(data):
        (tmp_path / "sound").write_bytes(data)
        return tmp_path / "sound"

    return write


def start_of(voice, samples):
    """When a voice starts, going by its third second. None if it is not there."""
    wanted = voice[2 * RATE : 3 * RATE]
    shares = correlate(samples, wanted, "valid") / (wanted @ wanted)
    return shares.argmax() / RATE - 2 if shares.max() > 0.2 else None


def assert_clips_agree(path, *starts):
    whole = load(path)
    for start in starts:
        clip, wanted = load(Clip(path, start, start + 1)), whole[round(start * RATE) :][:RATE]
        assert len(clip) == pytest.approx(RATE, abs=2)
        if np.abs(wanted).max() < 1e-3:
            assert np.abs(clip).max() < 1e-3
        else:
            assert abs(correlate(clip, wanted).argmax() - len(wanted) + 1) <= RATE / 100


@pytest.mark.parametrize("container, codec", CODECS)
def test_a_gap_is_silence(write, container, codec):
    path = write(muxed(container, codec, [(0, ADA), (9, BOB)]))
    whole = load(path)
    assert (start_of(ADA, whole), start_of(BOB, whole)) == pytest.approx((0, 9), abs=0.015)
    assert probe(path).seconds == pytest.approx(13, abs=0.05)
    assert_clips_agree(path, 2, 6, 8.5, 11)


@pytest.mark.parametrize(
    "container, codec, origin",
    [("mp4", "aac", 0), ("matroska", "libopus", 0), ("mpegts", "mp2", 5000), ("vob", "mp2", 2)],
)
def test_sound_that_starts_after_the_picture(write, container, codec, origin):
    path = write(muxed(container, codec, [(origin + 6, ADA)], picture_at=origin))
    assert start_of(ADA, load(path)) == pytest.approx(6, abs=0.05)
    assert_clips_agree(path, 0, 3, 5.5, 8)


@pytest.mark.parametrize("container, codec", [*CODECS[:3], CODECS[4], ("mp4", "libopus"), ("mp3", "libmp3lame")])
def test_an_encoders_priming_is_not_time(write, container, codec):
    assert start_of(ADA, load(write(muxed(container, codec, [(0, ADA)])))) == pytest.approx(0, abs=0.002)


@pytest.mark.parametrize("container, codec", [("webm", "libopus"), ("mpegts", "mp2"), ("ogg", "libopus")])
@pytest.mark.parametrize("parts", [[(0, ADA), (36_000, BOB)], [(36_000, ADA), (36_004, BOB)]], ids=["step", "origin"])
def test_absurd_stamps_add_no_silence(write, container, codec, parts):
    path = write(muxed(container, codec, parts))
    assert start_of(BOB, load(path)) == pytest.approx(4, abs=0.05)
    assert_clips_agree(path, 6)


@pytest.mark.parametrize("container, codec", [("mpegts", "mp2"), ("ogg", "libopus"), ("adts", "aac")])
@pytest.mark.parametrize("second_rate", [48_000, 24_000])
def test_joined_recordings_follow_on(write, container, codec, second_rate):
    path = write(muxed(container, codec, [(0, ADA)]) + muxed(container, codec, [(0, BOB)], rate=second_rate))
    assert start_of(BOB, load(path)) == pytest.approx(4, abs=0.15)
    assert_clips_agree(path, 2, 6)


@pytest.mark.parametrize(
    "container, codec", [("wav", "g722"), ("wav", "adpcm_yamaha"), ("w64", "g722"), ("aiff", "adpcm_ima_qt")]
)
def test_a_late_clip_in_a_compressed_wav(write, container, codec):
    assert_clips_agree(write(muxed(container, codec, [(0, ADA), (4, BOB)], rate=RATE)), 2, 6.5)


@pytest.mark.parametrize(
    "stamps, starts",
    [
        ([0, 1.02, 1.98, 3], [0, 1, 2, 3]),
        ([0, 900, 2, 3], [0, 1, 2, 3]),
        ([0, -900, 2, 3], [0, 1, 2, 3]),
        ([0, None, 5, 6], [0, 1, 5, 6]),
        ([0, 3, 6, 9], [0, 3, 6, 9]),
        ([0, 1, 1.75, 2.75], [0, 1, 1.75, 2.75]),
        ([0, 1, 0, 1, 4], [0, 1, 2, 3, 6]),
    ],
    ids=["jitter", "one late", "one early", "one missing", "sparse", "overlap", "restart"],
)
def test_stamps(stamps, starts):
    assert [start for start, _ in placed([(stamp, 1.0, None) for stamp in stamps], 0.0)] == starts


@pytest.mark.parametrize("container, codec", CODECS)
def test_a_track_for_each_talker(write, container, codec):
    path = write(muxed(container, codec, [(0, ADA)], [(0, 0 * BOB), (4, BOB), (8, 0 * BOB)]))
    both, first, second = (load(path, track=track) for track in (None, 1, 2))
    assert (start_of(ADA, both), start_of(BOB, both)) == pytest.approx((0, 4), abs=0.015)
    assert start_of(BOB, first) is None and start_of(ADA, second) is None
    assert (probe(path).tracks, round(probe(path).seconds), round(probe(path, track=1).seconds)) == (2, 12, 4)
    assert_clips_agree(path, 2, 6)


def test_tracks_are_mixed_as_channels_are(write):
    path = write(muxed("matroska", "pcm_f32le", [(0, ADA)], [(0, -ADA)], rate=RATE))
    np.testing.assert_allclose(load(path), ADA, atol=1e-6)


@pytest.mark.parametrize(
    "languages, default, kept",
    [
        (("eng", "eng"), 0, "ada bob"),
        (("eng", "und"), 0, "ada bob"),
        (("eng", "fra"), 0, "ada"),
        (("eng", "fra"), 1, "bob"),
    ],
)
def test_a_dubbed_track_is_left_out(write, languages, default, kept):
    if default and int(av.__version__.split(".")[0]) < 16:
        pytest.skip("this PyAV cannot write a default track")
    path = write(muxed("matroska", "flac", [(0, ADA)], [(0, BOB)], languages=languages, default=default))
    voices = {"ada": ADA, "bob": BOB}
    assert [name for name in voices if start_of(voices[name], load(path)) is not None] == kept.split()
    assert start_of(BOB, load(path, track=2)) == 0


def test_tracks_that_are_not_there(write, samples):
    with pytest.raises(AudioError, match="no track 3, as it has only 2"):
        load(write(muxed("matroska", "flac", [(0, ADA)], [(0, BOB)])), track=3)
    for source in (samples / "conversation.flac", ADA):
        assert len(load(source, sample_rate=RATE, track=1))
        with pytest.raises(AudioError, match="no track 2, as it has only 1"):
            load(source, sample_rate=RATE, track=2)
        with pytest.raises(SettingError, match="tracks count from 1"):
            probe(source, sample_rate=RATE, track=0)


@pytest.mark.parametrize("container", ["mp4", "matroska"])
def test_a_latin_1_tag(write, container):
    data = muxed(container, "aac", [(0, ADA)], title="Grabacion")
    assert b"Grabacion" in data
    np.testing.assert_array_equal(load(write(data.replace(b"Grabacion", b"Grabaci\xf3n"))), load(write(data)))


def test_ctrl_c_within_the_decoder_is_not_taken_for_the_end(write, monkeypatch):
    def interrupted(view, buffer, read=View.readinto):
        if view.tell() > view.size_bytes / 2:
            signal.raise_signal(signal.SIGINT)
        return read(view, buffer)

    path = write(muxed("matroska", "flac", [(0, ADA), (4, BOB)]))
    monkeypatch.setattr(View, "readinto", interrupted)
    with pytest.raises(KeyboardInterrupt):
        load(path)
