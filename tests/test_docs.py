import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def beside_the_samples(samples, tmp_path, monkeypatch):
    (tmp_path / "audio").symlink_to(samples)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SPEAKERID_DB", raising=False)


@pytest.mark.usefixtures("beside_the_samples")
def test_the_readme_shows_real_output(invoke):
    (session,) = blocks("README.md", "console")
    for example in session.split("$ speakerid ")[1:]:
        command, _, output = example.partition("\n")
        assert invoke(*command.split()).stdout.strip() == output.strip()


@pytest.mark.usefixtures("beside_the_samples")
@pytest.mark.parametrize(("page", "printed"), [("README.md", "match john"), ("docs/usage.md", "cori\n")])
def test_python_examples_run(page, printed, capsys):
    for code in blocks(page, "python"):
        exec(code, {})
    assert capsys.readouterr().out.startswith(printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
