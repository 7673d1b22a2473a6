"""Listing the classifiers, and adding one from the example in the docs."""

import json
import re
import subprocess
import sys
import tomllib

import pytest

from speakerid.classifiers import BUILT_IN, ENTRY_POINT_GROUP


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a package's entry points visible, as installing it does."""

    def with_entry_points(entry_points):
        (info := tmp_path / "plugin-1.0.dist-info").mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: plugin\nVersion: 1.0\n")
        lines = [f"[{ENTRY_POINT_GROUP}]", *(f"{name} = {target}" for name, target in entry_points.items())]
        (info / "entry_points.txt").write_text("\n".join(lines))
        monkeypatch.syspath_prepend(tmp_path)

    return with_entry_points


def test_the_documented_plugin_works(install, invoke, samples, store, tmp_path):
    page = (samples.parent / "docs/classifiers.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"```(python|toml)\n(.*?)```", page, re.DOTALL))
    (tmp_path / "nearest_mean.py").write_text(blocks["python"])
    install(tomllib.loads(blocks["toml"])["project"]["entry-points"][ENTRY_POINT_GROUP])
    assert "mean, median" in invoke("classifiers", "nearest-mean").stdout
    options = "--db", store, "--classifier", "nearest-mean", "--set", "centre=median", "--json"
    answers = invoke("identify", *sorted(samples.glob("test/*/1.flac")), *options).stdout.splitlines()
    assert [json.loads(line)["candidates"][0]["speaker"] for line in answers] == ["cori", "john", "linda"]
    assert json.loads(answers[1])["speaker"] == "john"


def test_a_plugin_that_does_not_load_leaves_the_others_listed(install, invoke):
    install({"broken": "no_such_module:Method"})
    result = invoke("classifiers")
    assert result.exit_code == 0
    assert "'broken' does not load" in result.stderr
    assert all(re.search(f"^{name}[: ]", result.stdout, re.MULTILINE) for name in BUILT_IN)


def test_an_unknown_name_is_wrong_usage(invoke):
    result = invoke("classifiers", "svm")
    assert result.exit_code == 2
    assert "naive-bayes" in result.stderr


def test_lists_as_json_without_the_neural_extra():
    code = "import sys; sys.modules.update(onnxruntime=None, huggingface_hub=None); import speakerid.__main__"
    output = subprocess.check_output([sys.executable, "-c", code, "classifiers", "--json"], text=True)
    listed = {entry["classifier"]: entry for entry in map(json.loads, output.splitlines())}
    assert listed.keys() >= BUILT_IN.keys()
    assert [name for name, entry in listed.items() if entry["default"]] == ["gmm-ubm"]
    assert listed["mlp"]["settings"]["hidden"]["default"] == "100,50"
