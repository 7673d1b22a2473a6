import numpy as np
import pytest

from speakerid import Recognizer
from speakerid.background.model import load_background
from speakerid.background.training.material import Voice
from speakerid.background.training.strangers import fit_strangers
from speakerid.classifiers.frames import MOST_SPEAKERS, SPEAKER_FRAMES
from speakerid.classifiers.voices import draw_voices
from speakerid.errors import SettingError
from speakerid.features.mfcc import feature_names


def chosen(name, **settings):
    return Recognizer(classifier=name, settings=settings).configuration()


def winners(classifier, model, sample_speech):
    return [classifier.scorer(model)(windows[0]).argmax() for windows in sample_speech["test"]]


def test_adding_a_speaker_changes_no_other_mixture(sample_speech, train):
    probe = sample_speech["test"][0][0]
    classifier, alone = train("gmm", sample_speech["enroll"][:1])
    _, together = train("gmm", sample_speech["enroll"])
    np.testing.assert_array_equal(alone["means"][0], together["means"][0])
    assert classifier.scorer(alone)(probe)[0] == pytest.approx(classifier.scorer(together)(probe)[0], abs=1e-3)
    assert (np.diff(together["curve"]) >= 0).all()


def test_little_speech_gets_fewer_components(sample_speech, train):
    cori, john, _ = sample_speech["enroll"]
    _, model = train("gmm", [cori, [john[0][:100]]])
    assert np.count_nonzero(model["weights"][:2], axis=1).tolist() == [16, 2]


def test_keep_is_a_number_or_a_share_of_variance():
    def width(**settings):
        return chosen("gmm", **settings).wideband.reduction.width

    variances = load_background().band(narrowband=False).pca.variances
    count = width(keep="0.9")
    assert variances[: count - 1].sum() < 0.9 * variances.sum() <= variances[:count].sum()
    assert (width(keep="1"), width(keep="1.0"), width(reduce="none")) == (1, len(variances), len(feature_names()))
    assert width() < len(variances)


@pytest.mark.parametrize("reduce", ["adaboost", "forward", "backward"])
def test_selection_names_the_features_that_it_uses(reduce, sample_speech, train):
    classifier, model = train("gaussian", sample_speech["enroll"], reduce=reduce, keep=12)
    (remark,) = classifier.remarks(lambda: model)
    assert remark.rstrip(".").split(": ")[1].split(", ") == [feature_names()[each] for each in model["kept_columns"]]
    assert 1 < model["means"].shape[-1] == len(model["kept_columns"]) <= 12
    assert winners(classifier, model, sample_speech) == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("gmm", {"covariance": "full", "keep": 20}),
        ("vq", {"reduce": "none", "clusters": 8}),
        ("ridge", {"solver": "sgd", "keep": 12}),
        ("ridge", {"solver": "gd", "penalty": 0, "keep": 12}),
        ("logistic", {"solver": "sgd", "degree": 1}),
        ("mlp", {"solver": "sgd", "activation": "tanh", "hidden": "(30, 20)", "epochs": 3}),
        ("adaboost", {"mode": "reweight", "rounds": 20, "keep": 20}),
    ],
)
def test_other_settings_recognise_too(name, settings, sample_speech, train):
    assert winners(*train(name, sample_speech["enroll"], **settings), sample_speech) == [0, 1, 2]


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("gmm", "components", "0"),
        ("gmm", "components", "9" * 400),
        ("gmm", "variance_floor", "nan"),
        ("gmm", "keep", "1.5"),
        ("gmm", "keep", "0"),
        ("gmm", "keep", "half"),
        ("vq", "reduce", "lda"),
        ("gaussian", "shrinkage", "2"),
        ("naive-bayes", "smoothing", "0"),
        ("ridge", "degree", "3"),
        ("logistic", "penalty", "-1"),
        ("mlp", "hidden", "100,0"),
        ("mlp", "hidden", "wide"),
        ("adaboost", "rounds", "2.5"),
    ],
)
def test_a_bad_value_is_refused_before_anything_is_stored(name, key, value, store, samples):
    before = store.read_bytes()
    with (
        Recognizer(store, classifier=name, settings={key: value}) as recognizer,
        pytest.raises(SettingError, match=key),
    ):
        recognizer.enroll("new", samples / "test/john")
    assert store.read_bytes() == before


def test_only_the_optimiser_and_size_keep_a_methods_calibration():
    own, general = chosen("mlp").calibration, chosen("gmm", reduce="none").calibration
    assert chosen("mlp", solver="sgd", hidden="64").calibration == own != general
    assert chosen("mlp", reduce="forward").calibration == general


def test_summaries_are_capped_and_too_many_speakers_are_refused(sample_speech):
    classifier = chosen("ridge").wideband
    summary = classifier.summarize(sample_speech["enroll"][0] * 10)
    assert summary["frames"].nbytes == SPEAKER_FRAMES * classifier.reduction.width
    with pytest.raises(SettingError, match=f"at most {MOST_SPEAKERS} speakers"):
        classifier.combine([summary] * (MOST_SPEAKERS + 1))


def test_drawn_voices_have_the_moments_of_the_real_ones(sample_speech):
    band = load_background().band(narrowband=False)
    voices = [Voice(1.0, np.concatenate([each.power for each in windows])[None]) for windows in sample_speech["enroll"]]
    fitted = type(band)(band.arrays | fit_strangers(voices, band, None), band.network, narrowband=False)
    longest_first = sorted(sample_speech["enroll"], key=lambda windows: -sum(each.seconds for each in windows))
    for drawn, windows in zip(draw_voices(fitted, 4000), longest_first, strict=True):
        real = np.concatenate([band.cepstra(window) for window in windows])
        assert np.abs((drawn.mean(axis=0) - real.mean(axis=0)) / real.std(axis=0)).max() < 0.15
        assert np.abs(np.corrcoef(drawn.T) - np.corrcoef(real.T)).mean() < 0.03
        np.testing.assert_allclose(drawn.std(axis=0), real.std(axis=0), rtol=0.1)
