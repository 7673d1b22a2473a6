import json
from xml.etree import ElementTree

import av
import pytest

from speakerid import read_labels
from speakerid.errors import SpeakerError
from speakerid.output.pictures import PictureFile
from speakerid.timeline import Turn, talk_time
from speakerid.timeline.formats import WRITERS
from speakerid.timeline.labels import with_enrolled_names
from speakerid.timeline.plot import draw_turns
from speakerid.timeline.turns import clock

NAMES = ["Ada Lovelace", "<b>R&D</b> --> $x^2$", "Zoë\u3000李"]
TURNS = [
    Turn(0.25, 3.5, NAMES[0], 0.99),
    Turn(3.5, 59.999, NAMES[1], 0.75),
    Turn(61, 62, None, 0.6),
    Turn(3599.5, 3661.007, NAMES[2], 0.8),
]


def written(kind, folder, turns=TURNS):
    path = folder / f"turns.{kind}"
    path.write_text("".join(WRITERS[kind](turns, "calls/team call.m4a")), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("seconds", "decimals", "text"),
    [
        (0, 1, "0:00.0"),
        (59.96, 1, "1:00.0"),
        (3599.99, 1, "1:00:00.0"),
        (65.4, 0, "1:05"),
        (3661.007, 3, "1:01:01.007"),
    ],
)
def test_clock(seconds, decimals, text):
    assert clock(seconds, decimals=decimals) == text


def test_talk_time_is_longest_first():
    turns = [Turn(0, 1, "a", 1), Turn(1, 4, None, 1), Turn(5, 6.5, "a", 1)]
    assert list(talk_time(turns).items()) == [("unknown", 3), ("a", 2.5)]


def test_json(tmp_path):
    fields = json.loads(written("json", tmp_path).read_text())
    assert [Turn(**turn) for turn in fields["turns"]] == TURNS
    assert fields["talk_seconds"]["unknown"] == 1


def test_pyannote_reads_the_rttm(tmp_path):
    from pyannote.database.util import load_rttm

    tracks = list(load_rttm(written("rttm", tmp_path))["team_call"].itertracks(yield_label=True))
    assert [label for _, _, label in tracks] == ["Ada_Lovelace", "<b>R&D</b>_-->_$x^2$", "unknown", "Zoë_李"]
    assert [segment.end for segment, _, _ in tracks] == pytest.approx([turn.end_seconds for turn in TURNS])


def test_rttm_does_not_merge_two_people(tmp_path):
    with pytest.raises(SpeakerError, match="both 'A_B' in RTTM"):
        written("rttm", tmp_path, [Turn(0, 1, "A B", 1), Turn(1, 2, "A_B", 1)])


def test_ffmpeg_reads_the_vtt(tmp_path):
    path = written("vtt", tmp_path)
    with av.open(path) as container:
        cues = [packet for packet in container.demux() if packet.size]
        times = [(cue.pts * cue.time_base, cue.duration * cue.time_base) for cue in cues]
        assert [(float(start), float(length)) for start, length in times] == [
            (t.start_seconds, t.seconds) for t in TURNS
        ]
        assert bytes(cues[1]).decode().endswith(">&lt;b&gt;R&amp;D&lt;/b&gt; --&gt; $x^2$</v>")
    assert path.read_text(encoding="utf-8").count("-->") == len(TURNS)


@pytest.mark.parametrize("kind", WRITERS)
def test_labels_come_back_with_the_same_names_and_times(tmp_path, kind):
    labels = with_enrolled_names(read_labels(written(kind, tmp_path), "team call.m4a"), NAMES)
    back = [(each.source.start_seconds, each.source.end_seconds, each.speaker) for each in labels.recordings]
    assert back == [(turn.start_seconds, turn.end_seconds, turn.speaker) for turn in TURNS if turn.speaker]


def test_the_plot_keeps_names_as_text(tmp_path):
    PictureFile(tmp_path / "turns.svg", "timeline").write(draw_turns(TURNS, title="$a$.wav"))
    texts = {text.strip() for text in ElementTree.parse(tmp_path / "turns.svg").getroot().itertext()}
    assert {*NAMES, "unknown", "$a$.wav", "1:02"} <= texts


def test_the_plot_of_a_crowd_has_a_last_row_for_the_rest():
    (axes,) = draw_turns([Turn(index, index + 1, f"n{index}", 1) for index in range(100)]).axes
    assert axes.get_yticklabels()[-1].get_text() == "71 others"
    assert sum(len(bars.get_paths()) for bars in axes.collections) == 100
