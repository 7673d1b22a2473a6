import json
import warnings

import pytest

from speakerid import Recognizer
from speakerid.classifiers import gmm_ubm
from speakerid.classifiers.gmm_ubm import GmmUbm
from speakerid.decision.calibration import Calibration
from speakerid.decision.configuration import OutdatedCalibrationWarning

OWN = Calibration.of(slope=2, constant=1)


def weights_in(store):
    with Recognizer(store) as recognizer, warnings.catch_warnings(action="error"):
        return recognizer.gallery().calibration.weights


def save(store, calibration):
    with Recognizer(store) as recognizer:
        recognizer.save_calibration(calibration)


def test_it_and_the_cache_outlive_a_renamed_class(store, monkeypatch):
    save(store, OWN)
    monkeypatch.setattr(gmm_ubm, "GmmUbm", type("Other", (GmmUbm,), {"combine": pytest.fail}))
    assert weights_in(store) == OWN.weights
    with Recognizer(store) as recognizer:
        assert recognizer.gallery().model()


def test_one_for_another_version_is_kept_and_not_used(store, samples, monkeypatch):
    bundled = weights_in(store)
    save(store, OWN)
    with monkeypatch.context() as patch, Recognizer(store) as recognizer:
        patch.setattr(GmmUbm, "version", -1)
        with pytest.warns(OutdatedCalibrationWarning, match="speakerid calibrate"):
            assert recognizer.identify(samples / "test/john/1.flac").speaker == "john"
        assert recognizer.configuration().calibration.weights == bundled
    assert weights_in(store) == OWN.weights


@pytest.mark.parametrize("remedy", [None, OWN])
def test_one_saved_under_a_digest_is_reported_until_it_is_replaced(store, samples, sql, invoke, remedy):
    bundled, clip = weights_in(store), samples / "test/john/1.flac"
    sql(store, "INSERT INTO preferences VALUES ('calibration 0123456789abcdef', ?)", json.dumps(OWN.weights))
    for command in (["identify"], ["verify", "john"], ["timeline"]):
        done = invoke(*command, clip, "--db", store)
        assert (done.exit_code, done.stderr.count("Warning:")) == (0, 1)
        assert "so the bundled one is used; run `speakerid calibrate`" in done.stderr
    save(store, remedy)
    assert weights_in(store) == (remedy.weights if remedy else bundled)
