"""A stretch of a recording is never read as all of it."""

import shutil

import pytest

from speakerid.corpus import read_corpus, read_labels
from speakerid.errors import CorpusError
from speakerid.sources import Clip


@pytest.fixture
def table(make, samples):
    """Reads a table beside a.flac and b.flac, which last 29 s."""
    for name in ("a.flac", "b.flac"):
        shutil.copy(samples / "conversation.flac", name)
    return lambda text: read_corpus(make("table.csv", text=text))


@pytest.mark.parametrize(
    "headings, cells",
    [
        *((pair, "4,9.5") for pair in ("from,to", "onset,offset", "tmin,tmax", "start_time,stop_time", "xmin,xmax")),
        *((pair, "4,9.5") for pair in ("Begin Time (s),End Time (s)", "segStart,segEnd", "start_seconds,t_end")),
        *((pair, "4,5.5") for pair in ("start,dur", "offset,duration", "onset,length", "tbeg,tdur")),
        ("onset,offset,duration", "4,9.5,29"),
        ("start,end,start_ms,end_ms", "4,9.5,4000,9500"),
    ],
)
def test_times_under_other_headings(table, headings, cells):
    (recording,) = table(f"path,speaker,{headings}\na.flac,ada,{cells}").recordings
    assert recording.source == Clip("a.flac", 4, 9.5)


@pytest.mark.parametrize(
    "headings, first, second",
    [
        ("age,duration", "25,29.2", "19,29.2"),
        ("take,age", "1,25", "2,19"),
        ("duration", "29.2", "29.2"),
        ("from,to", "Oslo,Rome", "ada,bob"),
        ("from,to", "+4722000000,020 7946 0000", "+4722000001,020 7946 0001"),
        ("signal_to_noise,dc_offset,start_year", "20,0.01,2019", "12,0.02,2020"),
        ("duration_minutes,pauses", "0.5,6", "0.5,7"),
        ("down_votes,up_votes", "0,2", "1,3"),
        ("pitch,words", "180,70", "110,64"),
        ("start,end", ",", ","),
    ],
)
def test_other_numbers_do_no_harm(table, headings, first, second):
    corpus = table(f"path,speaker,{headings}\na.flac,ada,{first}\nb.flac,bob,{second}")
    assert [each.source for each in corpus.recordings] == ["a.flac", "b.flac"]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("start\na.flac,ada,4", "'start' is only half"),
        ("to\na.flac,ada,4", "'to' is only half"),
        ("offset\na.flac,ada,4", "'offset' is only half"),
        ("start,ende\na.flac,ada,4,9", "'start' is only half"),
        ("fromMs,toMs\na.flac,ada,4000,9000", "'fromMs' is not understood"),
        ("start,end_sample\na.flac,ada,0,64000", "'end_sample' is not understood"),
        ("start,begin,end\na.flac,ada,1,2,3", "two columns"),
        ("anfang,ende\na.flac,ada,4,9", "'anfang' and 'ende' look like times"),
        ("anfang,text,ende\na.flac,ada,4,Hallo,9", "look like times"),
        ("time,duration\na.flac,ada,10,5", "look like times"),
        ("when\na.flac,ada,0:04 - 0:09", "'when' look like times"),
        ("a,b\na.flac,ada,0,3700\na.flac,ada,20400,24200", "line 3: .* above with another 'a' and 'b'"),
        ("start,end\na.flac,ada,0,3700", "line 2: 3700 s is past the end of a.flac, which lasts 29.2 s"),
        ("start,dur\na.flac,ada,0,64000", "past the end"),
        ("start,end\na.flac,ada,400,", "past the end"),
        ("start,end\na.flac,ada,0,\na.flac,bob,4,9", "line 2: a time is empty"),
        ("start,end\na.flac,bob,4,9\na.flac,ada,,", "line 3: a time is empty"),
    ],
)
def test_times_that_cannot_be_read_are_refused(table, text, cause):
    with pytest.raises(CorpusError, match=cause):
        table(f"path,speaker,{text}")


def test_an_end_a_little_late_is_kept(table):
    assert table("path,speaker,start,end\na.flac,ada,25,35").recordings[0].source == Clip("a.flac", 25, 35)


@pytest.mark.parametrize("stated", [None, 3.0])
def test_a_header_is_not_the_last_word_on_length(table, monkeypatch, stated):
    monkeypatch.setattr("speakerid.audio.decode.stated_seconds", lambda path: stated)
    assert table("path,speaker,start,end\na.flac,ada,20,25").speakers == ("ada",)
    with pytest.raises(CorpusError, match="past the end"):
        table("path,speaker,start,end\na.flac,ada,0,3700")


def test_milliseconds_in_segments_and_labels(table, make):
    make("k/wav.scp", text="r a.flac")
    make("k/utt2spk", text="u ada")
    make("k/segments", text="u r 0 3700")
    with pytest.raises(CorpusError, match="segments, line 1: 3700 s is past the end"):
        read_corpus("k")
    for text in ("0\t3700\tada", "SPEAKER a 1 0 3700 <NA> <NA> ada <NA> <NA>"):
        with pytest.raises(CorpusError, match="line 1: 3700 s is past the end"):
            read_labels(make("labels", text=text), "a.flac")
