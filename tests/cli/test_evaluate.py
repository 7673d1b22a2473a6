import csv
import json
import shutil

import pytest


def test_it_prints_a_verdict_and_says_how_it_split_and_touches_no_store(invoke, samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPEAKERID_DB", "mine.db")
    done = invoke("evaluate", samples / "enroll")
    assert done.exit_code == 0
    assert "3 speakers for 100.0% of 9 test recordings" in done.stdout and "Split: by file, 2 folds" in done.stdout
    assert "flatter" in done.stderr
    assert not list(tmp_path.iterdir())


def test_json_has_a_line_a_classifier_and_scores_a_row_a_trial(invoke, samples, tmp_path):
    for side in ("enroll", "test"):
        shutil.copytree(samples / side, tmp_path / side)
        (tmp_path / side / "cori").rename(tmp_path / side / "=1+1")
    options = "--classifier", "gmm-ubm,naive-bayes", "--phone", "--json", "--scores", tmp_path / "scores.csv"
    done = invoke("evaluate", tmp_path / "enroll", "--test", tmp_path / "test", *options)
    first, second = map(json.loads, done.stdout.splitlines())
    assert (first["classifier"], first["accuracy"], first["eer"], second["classifier"]) == (
        "gmm-ubm",
        1,
        0,
        "naive-bayes",
    )
    assert (first["split"], first["top5"], first["conditions"][0]["condition"]) == ("test corpus", None, "phone")
    rows = list(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    assert len(rows) == 2 * 2 * 9 * 3
    assert {row["enrolled"] for row in rows} == {"'=1+1", "john", "linda"}
    assert all((row["enrolled"].lstrip("'") in row["file"]) == (row["target"] == "1") for row in rows)


def test_a_bad_file_is_named_and_the_rest_is_measured(invoke, samples, tmp_path):
    shutil.copytree(samples / "test", tmp_path / "test")
    (tmp_path / "test/john/4.wav").write_text("not audio")
    done = invoke("evaluate", samples / "enroll", "--test", tmp_path / "test", "--json", "--closed-set")
    assert (done.exit_code, json.loads(done.stdout)["tests"]) == (1, 9)
    assert "4.wav" in done.stderr


def test_a_trial_list_gets_a_report(invoke, samples, tmp_path):
    (trials := tmp_path / "trials").write_text(
        "1 enroll/cori/1.flac test/cori/1.flac\n0 enroll/cori/1.flac test/john/1.flac"
    )
    done = invoke("evaluate", samples, "--trials", trials, "--report", tmp_path / "report.html")
    assert "equal error rate of 0.0% on 2 trials" in done.stdout and "Accuracy" not in done.stdout
    assert "Detection error tradeoff" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give a CORPUS"),
        ("voices --noise-snr loud", "20,10,0"),
        ("voices --report speakers.db", ".html"),
        ("voices --report no/such/report.html", "cannot be written"),
        ("voices --scores a.html --report a.html", "the report too"),
        ("voices --trials list --test other", "--trials takes no"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(invoke, arguments, cause):
    done = invoke("evaluate", *arguments.split())
    assert done.exit_code == 2 and cause in done.stderr
