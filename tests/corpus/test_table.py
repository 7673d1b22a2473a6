import csv
from pathlib import Path

import pytest

from speakerid._support.cells import as_text
from speakerid.corpus import Recording, read_corpus
from speakerid.errors import CorpusError
from speakerid.sources import Clip


@pytest.fixture
def table(make):
    make("c/in/a.wav", "c/b c.wav")
    return lambda text: read_corpus(make("c/table.csv", text=text)).recordings


@pytest.mark.parametrize(
    "text",
    [
        "path,speaker\nin/a.wav,007\nb c.wav,NA\n",
        "in/a.wav,007\nb c.wav,NA",
        "\ufeffFile Name;Speaker ID;\r\nin\\a.wav;007;\r\n;;\r\nb c.wav;NA;\r\n",
        "Our calls, 2024\r\rspeaker\tpath\r007\tin/a.wav\rNA\tb c.wav\r",
        'sep=,\n"path", "speaker", notes\n in/a.wav , "007","two\nlines"\n# checked\nb c.wav, NA\n',
        "path,speaker\nin/a.wav,007\npath,speaker\nin/a.wav,007\nb c.wav,NA\n",
        "name,file,speaker\nx,c/in/a.wav,007\ny,./b c.wav,NA\n",
    ],
)
def test_saved_forms_agree(table, text):
    assert table(text) == (Recording("c/in/a.wav", "007"), Recording("c/b c.wav", "NA"))


@pytest.mark.parametrize(
    "start, end", [("1.25", "62.5"), ("1,250", "62,5"), ("00:01.25", "0:01:02.5"), ("1.25 s", "6.25E+01")]
)
def test_optional_columns(table, start, end):
    assert table(f"path;speaker;group;split;Start (s);end\nin/a.wav;ada;g;Validation;{start};{end}") == (
        Recording(Clip("c/in/a.wav", 1.25, 62.5), "ada", "g", "dev"),
    )


@pytest.mark.parametrize("start, end", [("1.125", "1,204.5"), ("1,125", "1.204,5"), ("1,125", "1\xa0204,5")])
def test_thousands_separators_and_no_break_spaces(table, start, end):
    (recording,) = table(f"path;speaker;start;end\nin/a.wav;Ada\xa0Byron;{start};{end}")
    assert (recording.source, recording.speaker) == (Clip("c/in/a.wav", 1.125, 1204.5), "Ada Byron")


def test_stretches_of_one_file_are_one_group(table):
    recordings = table("path,speaker,start,end\nin/a.wav,ada,,2\nin/a.wav,ada,2,")
    assert [each.source for each in recordings] == [Clip("c/in/a.wav", 0, 2), Clip("c/in/a.wav", 2, None)]
    assert {each.group for each in recordings} == {"c/in/a.wav"}


@pytest.mark.parametrize(
    "text, cause",
    [
        ("Title\npath,speaker\n\nin/a.wav,ada\ngone.wav,ada", "line 5: no file 'gone.wav'"),
        ("path,speaker\nin/a.wav,", "line 2: the speaker is empty"),
        ("path,speaker\nin/a.wav,Byron, Ada", "line 2: more cells"),
        ("path,speaker,\nin/a.wav,Byron, Ada", "line 2: more cells"),
        ('path,speaker\nin/a.wav,"ada\nb c.wav,bob', "line 2: not valid CSV"),
        ("path,speaker\nin/a.wav,ada\nin/a.wav,bob", "line 3: .* above as 'ada'"),
        ("path,speaker\nin/a.wav,ada\nb c.wav,Ada", "differ only by case"),
        ('path,speaker\nin/a.wav,"ada\nbob"', "line break"),
        ("path,speaker,speaker\nin/a.wav,ada,bob", "two columns"),
        ("path,speaker,split\nin/a.wav,ada,maybe", "not a split"),
        ("path,speaker,start,end\nin/a.wav,ada,3,2", "not after the start"),
        ("path,speaker,start,end\nin/a.wav,ada,nan,", "not a time"),
        ("path,speaker,start,end\nin/a.wav,ada,1e999,", "not a time"),
        ('path,speaker,start,end\nin/a.wav,ada,"1,234",', "fraction or thousands"),
        ("path;speaker;start;end\nin/a.wav;ada;0,5;1.234", "fraction or thousands"),
        ("path,speaker,start_ms\nin/a.wav,ada,500", "not understood"),
        ("path,speaker\n", "no speaker's recordings"),
        ("who,where\nada,in/a.wav", "no columns headed"),
        ("", "no columns headed"),
        ("path,speaker\nin/a.wav,Zoë".encode("cp1252"), "not UTF-8"),
        ("path,speaker\nin/a.wav,ada".encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_faults_are_named(table, text, cause):
    with pytest.raises(CorpusError, match=cause):
        table(text)


def test_an_export_keeps_any_name(make):
    names = ("=1+1", "'=1+1", "'t Hart", "../up", 'Byron, "Ada"; 1st', "007", "# one", "speaker", "声", "-")
    with Path(make("top/export/speakers.csv")).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "speaker"])
        for number, name in enumerate(names):
            make(f"top/export/{number:04}/0001.flac")
            writer.writerow([f"{number:04}/0001.flac", as_text(name)])
    assert read_corpus("top/export").speakers == names
    with pytest.raises(CorpusError, match="one level down"):
        read_corpus("top")


@pytest.mark.parametrize("heading", ["name", "actor", "Person ID", "first name"])
def test_a_label_is_not_preferred_to_a_name(table, heading):
    with pytest.raises(CorpusError, match=f"two columns, '{heading}' and 'label', could give the speaker"):
        table(f"file,{heading},label\nin/a.wav,ada,happy")


@pytest.mark.parametrize(
    "text", ["speaker,label\n{},ada,sad", "label,name\n{},ada,ada", "label,name\n{},,ada", "actor,mood\n{},ada,sad"]
)
def test_a_speaker_column_that_leaves_no_doubt(table, text):
    assert table("file," + text.format("in/a.wav")) == (Recording("c/in/a.wav", "ada"),)
