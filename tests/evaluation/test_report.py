import base64
import os
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from speakerid import Policy
from speakerid.evaluation import Plan, evaluate, write_report
from speakerid.evaluation.conditions import CLEAN
from speakerid.evaluation.results import measure
from speakerid.evaluation.scores import ScoreTable

NAMES = {"cori": "<b>&amp;", "john": "$a^$", "linda": "李明"}
# The report may run no script, so a page around it measures it.
FRAME = """<iframe src="report.html" style="width: WIDTHpx; height: 9000px" onload="
  const page = this.contentDocument;
  document.title = JSON.stringify([
    page.documentElement.scrollWidth <= WIDTH, [...page.images].filter(each => each.naturalWidth).length,
    page.querySelectorAll('b').length, page.body.innerText.includes('\\x3cb\\x3e\\x26amp;')])"></iframe>"""


@pytest.fixture(scope="module")
def evaluation(part):
    test = part("test", **NAMES | {"linda": NAMES["john"]})
    options = {"classifiers": "gmm-ubm,vq", "plan": Plan(noise_snrs_db=[5]), "policy": Policy(closed_set=True)}
    return evaluate(part("enroll", **NAMES), test, **options)


@pytest.fixture(scope="module")
def report(evaluation, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(evaluation, path)
    return path


def pictures(path):
    """The texts in each picture, by its title."""
    found = re.findall(r'alt="([^"]+)" src="data:image/svg\+xml;base64,([^"]+)"', path.read_text(encoding="utf-8"))
    return {title: set(ElementTree.fromstring(base64.b64decode(data)).itertext()) for title, data in found}


def test_it_is_whole_by_itself_and_names_stay_text(report):
    page, drawn = report.read_text(encoding="utf-8"), pictures(report)
    assert "of 3 speakers for 66.7% of 9 test recordings" in re.search("<h1>(.*)</h1>", page)[1]
    assert "<b>" not in page and "&lt;b&gt;&amp;amp;" in page
    assert not re.search(r'<script|href=|src="(?!data:)', page)
    assert set(NAMES.values()) <= drawn["Confusion matrix"]
    assert "Distortion" in drawn["Learning curve of vq"]
    assert os.path.join("linda", "1.flac") in page  # noqa: PTH118


def test_many_speakers_get_a_close_up_of_the_confused(evaluation, tmp_path):
    truths, names = np.arange(300), [f"voice {number}" for number in range(300)]
    best = np.where(truths == 7, 250, truths)
    ratios = np.random.default_rng(0).normal(size=(300, 300)) + 9 * np.eye(300)[best]
    table = ScoreTable(names, names, truths, best, np.where(best == truths, 1, 2), ratios)
    result = replace(evaluation.results[0], conditions=(measure(CLEAN, table),))
    write_report(replace(evaluation, results=(result,)), tmp_path / "many.html")
    assert {text for text in pictures(tmp_path / "many.html")["The most confused"] if "voice" in text} == {
        "voice 7",
        "voice 250",
    }


def test_a_browser_shows_every_picture_and_fits_a_phone(report, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    (frame := report.with_name("frame.html")).write_text(FRAME.replace("WIDTH", "360"))
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = [browser, *flags.split(), f"--user-data-dir={tmp_path}", frame.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True).stdout
    assert "<title>[true,7,0,true]</title>" in shown
