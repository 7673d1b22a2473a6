from pathlib import Path

import pytest

from speakerid.audio.decode import load
from speakerid.corpus import read_labels
from speakerid.errors import CorpusError

SAMPLES = Path(__file__).parents[2] / "audio"


@pytest.fixture
def turns(make):
    def turns(text):
        corpus = read_labels(make("labels", text=text), "our call.wav")
        return [(each.source.start_seconds, each.source.end_seconds, each.speaker) for each in corpus.recordings]

    return turns


def rttm(file, onset, duration, name):
    return f"SPEAKER {file} 1 {onset} {duration} <NA> <NA> {name} <NA> <NA>\n"


@pytest.mark.parametrize(
    "text",
    [
        "0.1\t0.3\tada\n2\t4\t007\n",
        '"0.1"\t"0.3"\t"ada"\n2 4 007',
        "2,000000\t4,000000\t007\r\n\\\t100,0\t900,0\r\n0,100000\t0,300000\tada\r\n",
        "0.1\t0.3\tada\n1\t1\tpoint\n2\t4\t007\n4\t5\t\n5\t6\tunknown\n",
        ";; notes\nSPKR-INFO x 1 <NA> <NA> <NA> unknown ada <NA>\n"
        + rttm("our_call", 0.1, 0.2, "ada")
        + rttm("our_call", 2, 2, "007"),
        rttm("our_call", 0.1, 0.2, "ada") + rttm("other", 0, 9, "bob") + rttm("our_call", 2, 2, "007"),
        *(rttm(file, 0.1, 0.2, "ada") + rttm(file, 2, 2, "007") for file in ("<NA>", "-", "calls/Our_Call.m4a")),
        "WEBVTT\r\n\r\nNOTE a\r\n\r\n1\r\n00:00.100 --> 00:00.300 align:left\r\n<v.loud ada>Hello\r\nthere\r\n\r\n"
        "00:00:01.000 --> 00:00:02.000\r\nMusic\r\n\r\n00:00:02.000 --> 00:00:04.000\r\n<v 007>Yes</v>",
        '{\n "turns": [{"start_seconds": 0.1, "end_seconds": 0.3, "speaker": "ada"},\n'
        '{"start_seconds": 2, "end_seconds": 4, "speaker": "007"}]}',
        '{"file": "a.wav", "turns": [{"start_seconds": 0, "end_seconds": 9, "speaker": "bob"}]}\n'
        '{"file": "our call.m4a", "turns": [{"start_seconds": 0.1, "end_seconds": 0.3, "speaker": "ada"},'
        '{"start_seconds": 2, "end_seconds": 4, "speaker": "007"}]}',
    ],
)
def test_forms_agree(turns, text):
    assert turns(text) == [(0.1, 0.3, "ada"), (2, 4, "007")]


def test_overlapping_voices_are_left_out(turns):
    text = "0\t6\tAda Byron\n1\t2\tAda Byron\n3\t4\tunknown\n5\t8\tbob\n8\t9\tcy"
    assert turns(text) == [(0, 3, "Ada Byron"), (4, 5, "Ada Byron"), (6, 8, "bob"), (8, 9, "cy")]


@pytest.mark.parametrize(
    "text, cause",
    [
        (rttm("a", 0, 1, "ada") + rttm("b", 0, 1, "bob"), "none called 'our call'"),
        (rttm("a", 0, 1, "Ada Byron"), "line 1: a name seems to hold spaces"),
        (rttm("our_call", 0, -1, "ada"), "not a time"),
        ("0\t1\tada\n3\t2\tbob", "line 2: the end, 2, is before"),
        (rttm("our_call_2", 0, 1, "ada"), "it labels 'our_call_2', not 'our call'"),
        ('{"file": "b.wav", "turns": [{"start_seconds": 0, "end_seconds": 9, "speaker": "bob"}]}', "labels 'b.wav'"),
        ('{"turns": [{"start_seconds": null, "end_seconds": 9, "speaker": "bob"}]}', "not the JSON of a timeline"),
        ("[1]", "not the JSON of a timeline"),
        ('{"turns": [', "line 1: not valid JSON"),
        ("1\n00:00:00,100 --> 00:00:03,000\nGood morning\n", "name no speaker"),
        ("WEBVTT\n\n00:00.000 --> 00:01.000\n<v a>a</v>\n\n00:01.000 --> 00:02.000\n<v a>b</v>", "cue 2: it shows 'b'"),
        ("WEBVTT\n\n00:00.000 --> 00:01.000\n<v a>a</v>\n\n --> 00:02.000\n<v b>b</v>", "times cannot be read"),
        ("hello", "not a label"),
        ("1\t1\tada", "no speaker's recordings"),
    ],
)
def test_faults_are_named(turns, text, cause):
    with pytest.raises(CorpusError, match=cause):
        turns(text)


def test_the_sample_conversation():
    corpus = read_labels(SAMPLES / "conversation.rttm", SAMPLES / "conversation.flac")
    assert corpus.speakers == ("linda", "john", "cori")
    assert all(3 < len(load(each.source)) / 16000 < 7 for each in corpus.recordings)
