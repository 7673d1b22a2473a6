import pickle
import shutil

import numpy as np
import pytest
import soundfile
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support, top_k_accuracy_score

from speakerid import Policy, Recognizer
from speakerid.audio import decoding
from speakerid.audio.decode import load
from speakerid.audio.degrade import telephone
from speakerid.corpus import Corpus, Recording, read_corpus
from speakerid.errors import AudioError, CorpusError, SettingError
from speakerid.evaluation import Plan, evaluate
from speakerid.evaluation.conditions import make_conditions
from speakerid.evaluation.methods import choose_methods

CLOSED = Policy(closed_set=True)


class Pickling:
    """An executor that sends everything through pickle, as a cluster does."""

    def map(self, function, shared, items):
        function, shared = pickle.loads(pickle.dumps((function, shared)))
        return (pickle.loads(pickle.dumps(function(shared, pickle.loads(pickle.dumps(item))))) for item in items)


def scores_of(figures):
    return {(each.file, each.enrolled): each.score for each in figures.scores}


def identified(enroll, test, **options):
    with Recognizer(**options) as recognizer:
        recognizer.enroll_corpus(enroll)
        return list(recognizer.identify_all([each.source for each in test.recordings], top=1000))


@pytest.mark.parametrize("classifier", ["gmm-ubm", "vq"])
def test_scores_are_those_of_identify_with_telephone_audio_on_both_sides(part, samples, tmp_path, classifier):
    for name, source in (("cori", "enroll/cori/1.flac"), ("john", "test/john/1.flac")):
        soundfile.write(tmp_path / f"{name}.wav", telephone(load(samples / source)), 16000, "FLOAT")
    enroll = part("enroll", Recording(str(tmp_path / "cori.wav"), "cori"), john="john", linda="linda")
    test = part("test", Recording(str(tmp_path / "john.wav"), "john"))
    answers = identified(enroll, test, classifier=classifier)
    expected = {(answer.file, each.speaker): each.score for answer in answers for each in answer.candidates}
    found = evaluate(enroll, test, classifiers=classifier, policy=CLOSED, executor=Pickling())
    assert scores_of(found.best.clean) == pytest.approx(expected, abs=0.002)


def test_a_long_probe_loses_its_faint_minute_as_in_identify(part, samples, tmp_path):
    near, far = (np.resize(load(samples / f"test/{name}/1.flac"), 16000 * 60) for name in ("john", "linda"))
    soundfile.write(tmp_path / "long.wav", np.append(near, far / 30), 16000, "FLOAT")
    enroll, test = (
        part("enroll", john="john", linda="linda"),
        part("test", Recording(str(tmp_path / "long.wav"), "john")),
    )
    answers = identified(enroll, test)
    assert not answers[-1].several_speakers
    expected = {(answer.file, each.speaker): each.score for answer in answers for each in answer.candidates}
    assert scores_of(evaluate(enroll, test, policy=CLOSED).best.clean) == pytest.approx(expected, abs=0.002)


def test_real_speech_gives_the_figures_counted_from_identify(data):
    enroll, test = (read_corpus(data / "speech/readers" / name) for name in ("enroll", "other-chapter"))
    names = sorted(test.speakers)[:12]
    enroll, test = (
        Corpus(tuple(each for each in corpus.recordings[::3] if each.speaker in names), "table")
        for corpus in (enroll, test)
    )
    figures, truths = evaluate(enroll, test).best.clean, [each.speaker for each in test.recordings]
    answers = identified(enroll, test)
    best = [answer.candidates[0].speaker for answer in answers]
    scores = [[{each.speaker: each.score for each in answer.candidates}[name] for name in names] for answer in answers]
    assert 0.5 < figures.accuracy == np.mean(np.equal(best, truths))
    assert figures.top5 == top_k_accuracy_score(truths, scores, k=5, labels=names)
    precision, recall, *_ = precision_recall_fscore_support(truths, best, labels=names, zero_division=0)
    assert [each.precision or 0 for each in figures.speakers] == pytest.approx(precision)
    assert [each.recall for each in figures.speakers] == pytest.approx(recall)
    counts = [[figures.confusion.get((true, said), 0) for said in names] for true in names]
    assert counts == confusion_matrix(truths, best, labels=names).tolist()
    known, unknown = [], []
    for half in (names[::2], names[1::2]):
        members = Corpus(tuple(each for each in enroll.recordings if each.speaker in half), "table")
        for answer, truth in zip(identified(members, test), truths, strict=True):
            (known if truth in half else unknown).append((answer.speaker, truth))
    assert vars(figures.open_set) == {
        "named": np.mean([said == truth for said, truth in known]),
        "misnamed": np.mean([said not in (None, truth) for said, truth in known]),
        "strangers": np.mean([said is not None for said, _ in unknown]),
    }


def test_wrong_labels_show_in_every_figure(part):
    figures = evaluate(part("enroll"), part("test", cori="cori", john="john", linda="john")).best.clean
    assert figures.accuracy == pytest.approx(6 / 9)
    assert figures.confusion == {("cori", "cori"): 3, ("john", "john"): 3, ("john", "linda"): 3}
    assert [(each.precision, each.recall) for each in figures.speakers] == [(1, 1), (1, 0.5), (0, None)]
    assert figures.top5 is None
    assert [(each.truth, each.taken_for) for each in figures.scores.mistakes(9)] == [("john", "linda")] * 3


def test_each_file_is_decoded_once_for_all_classifiers_and_conditions(part, monkeypatch):
    decoded, original = [], decoding.read_blocks
    monkeypatch.setattr(
        decoding, "read_blocks", lambda source, **how: decoded.append(source) or original(source, **how)
    )
    plan = Plan(noise_snrs_db=(-10, 20), phone=True)
    found = evaluate(part("enroll"), part("test"), classifiers=["gmm-ubm", "vq"], plan=plan, policy=CLOSED)
    assert len(decoded) == len(set(decoded)) == 18
    clean, _, loud, phone = found.results[0].conditions
    assert (loud.condition, phone.condition, clean.open_set) == ("noise -10 dB", "phone", None)
    assert loud.cllr > clean.cllr
    assert scores_of(phone) != scores_of(clean)
    assert (found.results[0].curve, found.results[1].curve_label) == ((), "distortion")


def test_noise_is_seeded_and_added_at_the_ratio_asked_for(samples, tmp_path):
    speech = load(samples / "test/cori/1.flac")
    soundfile.write(tmp_path / "hum.wav", np.append(np.sin(np.arange(8000) / 5) / 2, np.zeros(200_000)), 16000)
    for noise in (None, tmp_path):
        first, again, other = (
            make_conditions(Plan(noise_snrs_db=[10], noise=noise, seed=seed))[1].apply(speech) for seed in (0, 0, 1)
        )
        assert 20 * np.log10(speech.std() / (first - speech).std()) == pytest.approx(10, abs=0.01)
        assert np.array_equal(first, again) and not np.array_equal(first, other)
    soundfile.write(tmp_path / "hum.wav", np.zeros(8000), 16000)
    with pytest.raises(AudioError, match="no sound"):
        make_conditions(Plan(noise=tmp_path))


def test_seconds_limit_the_audio_on_both_sides(samples, tmp_path):
    def written(folder, change):
        for name in ("cori", "john"):
            (tmp_path / folder / name).mkdir(parents=True)
            samples_of = load(samples / folder.split("-")[0] / name / "1.flac")
            soundfile.write(tmp_path / folder / name / "1.wav", change(samples_of), 16000, "FLOAT")
        return tmp_path / folder

    def ratios(*corpora, **plan):
        return evaluate(*corpora, plan=Plan(**plan), policy=CLOSED).best.clean.scores.ratios

    enroll, test = written("enroll", np.copy), written("test", np.copy)
    short = written("enroll-short", lambda audio: audio[:32000])
    assert np.array_equal(ratios(enroll, test, enroll_seconds=2), ratios(short, test))
    late = written("test-late", lambda audio: np.append(np.zeros(32000), audio))
    assert ratios(enroll, late, test_seconds=1) == pytest.approx(ratios(enroll, test, test_seconds=1), abs=1)
    assert ratios(enroll, test, test_seconds=1) != pytest.approx(ratios(enroll, test), abs=0.1)


def test_the_same_audio_on_both_sides_is_left_out_in_any_format(part, samples, tmp_path):
    soundfile.write(copy := str(tmp_path / "copy.wav"), *soundfile.read(samples / "enroll/cori/1.flac", dtype="int16"))
    found = evaluate(part("enroll"), part("test", Recording(copy, "cori")), policy=CLOSED)
    assert (found.identical, found.tests) == ((copy,), 9)
    with pytest.raises(CorpusError, match="same audio is on both sides"):
        evaluate(part("enroll"), part("enroll"), policy=CLOSED)


def test_bad_files_are_left_out_and_silence_counts_as_wrong(part, samples, tmp_path):
    soundfile.write(silent := str(tmp_path / "silent.wav"), np.zeros(16000), 16000)
    (broken := tmp_path / "broken.wav").write_text("not audio")
    other = shutil.copy(samples / "test/john/1.flac", str(tmp_path))
    enroll = part("enroll", Recording(silent, "ann"))
    found = evaluate(
        enroll, part("test", Recording(silent, "cori"), Recording(str(broken), "john"), Recording(other, "ann"))
    )
    figures = found.best.clean
    assert (found.enrolled, found.tests, found.untested) == (3, 10, {"ann": "nothing to enroll"})
    assert (figures.accuracy, figures.no_speech, figures.confusion["cori", None]) == (0.9, 1, 1)
    assert len(found.bad_files) == 1 and found.bad_files[0].startswith(str(broken))


def test_one_speaker_needs_strangers_and_has_no_accuracy(part):
    with pytest.raises(CorpusError, match="only speaker"):
        evaluate(part("enroll", cori="cori"))
    found = evaluate(part("enroll", cori="cori"), part("test"))
    assert (found.strangers, found.best.clean.accuracy, found.best.clean.eer) == (("john", "linda"), None, 0)
    assert found.best.clean.open_set.named == 1
    assert (
        evaluate(part("enroll", cori="cori"), part("test"), policy=Policy(threshold=0)).best.clean.open_set.strangers
        == 1
    )


def test_all_leaves_out_neural_and_settings_go_to_those_that_have_them():
    names = [method.name for method in choose_methods("all", {}, None)]
    assert "neural" not in names and {"gmm-ubm", "gmm", "adaboost"} <= set(names)
    default, vq = choose_methods("gmm-ubm, vq,vq", {"clusters": "8"}, None)
    assert (default.name, vq.wideband.settings["clusters"]) == ("gmm-ubm", 8)
    for names, settings in (("gmm-ubm,vq", {"colour": 1}), (",", {}), ("gmm,nonsense", {})):
        with pytest.raises(SettingError):
            choose_methods(names, settings, None)


@pytest.mark.parametrize(
    "given", [{"folds": 0}, {"seed": -1}, {"test_seconds": 0}, {"enroll_seconds": np.nan}, {"noise_snrs_db": [np.inf]}]
)
def test_a_senseless_plan_is_refused(given):
    with pytest.raises(SettingError):
        Plan(**given)
