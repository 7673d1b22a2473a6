import numpy as np
import pytest

from speakerid import Recognizer
from speakerid.corpus import Corpus, Recording, read_corpus
from speakerid.decision.calibration import Calibration
from speakerid.decision.fitting import Case
from speakerid.errors import CorpusError
from speakerid.evaluation import calibrate, refitting
from speakerid.evaluation.refitting import Probe, cross_validated, error_rates, refit
from tests.decision.scoring import scores_of

START = Calibration.of(slope=1.5, constant=4.5)


@pytest.fixture
def recognizer(store):
    with Recognizer(store) as opened:
        yield opened


def drawn(count, *, shift=0.0, own=6.0):
    """Scores in a store of six, for recordings of nearly one length."""
    random = np.random.default_rng(0)
    scores = random.normal(shift, 1, (count, 6)) + own * np.eye(6)[np.arange(count) % 6]
    return [Probe(str(n % 6), Case(scores_of(row, random.uniform(2.6, 2.8)), n % 6)) for n, row in enumerate(scores)]


def test_a_shared_microphone_is_learned():
    probes = drawn(120, shift=4)
    sure = START.plus(slope=1.5)
    before, after = error_rates(probes, 6, [sure] * 120), cross_validated(probes, 6, sure)
    assert before.strangers > 0.4
    assert after.strangers < 0.1 and after.named > 0.95


def test_a_handful_of_recordings_with_a_wrong_label_overturns_nothing_at_any_length_or_size():
    first, *rest = drawn(5)
    fitted = refit([Probe("1", Case(first.case.scores, 1)), *rest], 6, START)
    for seconds in (0.5, 2.7, 10):
        for size in (1, 6, 50):
            scores = scores_of(np.append(6, np.linspace(-1, 1, size - 1)), seconds)
            assert fitted.ratios(scores)[0] == pytest.approx(START.ratios(scores)[0], abs=2.5)


def test_no_speaker_is_judged_by_a_fit_that_saw_them(monkeypatch):
    probes, judged = drawn(30), []
    monkeypatch.setattr(refitting, "refit", lambda seen, *_: {probe.speaker for probe in seen})
    monkeypatch.setattr(refitting, "error_rates", lambda probes, _, fits: judged.extend(zip(probes, fits, strict=True)))
    cross_validated(probes, 6, START)
    assert len(judged) == 30 and all(seen and probe.speaker not in seen for probe, seen in judged)


def test_it_is_saved_and_the_same_the_second_time(recognizer, part):
    bundled, first = recognizer.configuration().calibration, calibrate(recognizer, part("test"))
    assert recognizer.configuration().calibration == first.calibration != bundled
    assert (first.split, first.recordings) == ("store", 9)
    assert calibrate(recognizer, part("test")) == first


def test_enrolled_audio_is_no_probe_and_other_people_are_strangers(recognizer, part):
    recognizer.remove("linda")
    found = calibrate(
        recognizer, part("test", *part("enroll", cori="Cori").recordings, cori="Cori", john="john", linda="eve")
    )
    assert (found.split, found.recordings, found.stranger_recordings, len(found.identical)) == ("store", 9, 3, 3)


def test_a_renamed_speaker_is_known_by_their_enrolled_audio(recognizer, part):
    recognizer.rename("cori", "Corinna")
    assert calibrate(recognizer, part("test", part("enroll").recordings[0])).stranger_recordings == 0


@pytest.mark.parametrize("names", [{}, {"cori": "x", "john": "y", "linda": "z"}])
def test_the_enrolled_corpus_or_one_of_strangers_is_split(recognizer, part, names):
    found = calibrate(recognizer, part("enroll", **names))
    assert (found.split, found.recordings, found.identical) == ("by file", 9, ())


def test_too_little_is_refused_and_nothing_is_saved(recognizer, part):
    bundled = recognizer.configuration().calibration
    with pytest.raises(CorpusError, match="too few recordings"):
        calibrate(recognizer, Corpus(part("test").recordings[::3], "table"))
    recognizer.remove("john")
    recognizer.remove("linda")
    with pytest.raises(CorpusError, match="nobody to keep out"):
        calibrate(
            recognizer, Corpus(tuple(Recording(each.source, "cori") for each in part("test").recordings), "table")
        )
    assert recognizer.configuration().calibration == bundled


def test_it_keeps_strangers_out_on_one_real_microphone(data):
    with Recognizer() as recognizer:
        recognizer.enroll_corpus(data / "speech/studio/enroll")
        after = calibrate(recognizer, data / "speech/studio/one-microphone").after
    assert after.strangers < 0.05 and after.named > 0.7


@pytest.mark.parametrize("name", ["Lnda", "Mrs Johnson"])
def test_a_misspelt_name_is_no_stranger(recognizer, part, name):
    found = calibrate(recognizer, part("test", cori="cori", john="john", linda=name))
    assert (found.recordings, found.stranger_recordings) == (6, 0)
    assert f"{name!r} is not enrolled, and was left out: it seems to be 'linda'" in found.warnings[0]


def test_nor_is_one_that_is_misspelt_in_one_row(recognizer, part):
    *rest, last = part("test").recordings
    found = calibrate(recognizer, Corpus((*rest, Recording(last.source, "lnida")), "table"))
    assert (found.recordings, found.stranger_recordings, len(found.warnings)) == (8, 0, 1)


def test_a_fit_that_does_worse_is_not_saved(invoke, store, samples, monkeypatch):
    monkeypatch.setattr(refitting, "refit", lambda *_: Calibration.of(slope=1, constant=1000))
    before = store.read_bytes()
    assert "did worse, so it was not saved" in invoke("calibrate", samples / "test", "--db", store).stdout
    assert store.read_bytes() == before


def test_real_strangers_who_are_let_in_are_kept_though_their_names_follow_one_scheme(data):
    callers = read_corpus(data / "speech/field/calls/enroll")
    enrolled = tuple(each for each in callers.recordings if each.speaker in callers.speakers[::2])
    with Recognizer() as recognizer:
        recognizer.enroll_corpus(Corpus(enrolled, "table"))
        assert len(calibrate(recognizer, data / "speech/field/calls/probes").warnings) <= 2
