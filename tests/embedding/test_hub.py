import errno

import huggingface_hub
import pytest
from huggingface_hub import constants, errors

from speakerid.embedding.encoder import open_encoder
from speakerid.embedding.hub import locate, settle
from speakerid.errors import ModelError

HUB_MODEL = "Xenova/all-MiniLM-L6-v2:onnx/model.onnx"


def fail_with(error):
    def fail(*arguments):
        raise error

    return fail


def unplug(monkeypatch):
    for name in ("hf_hub_download", "list_repo_files"):
        monkeypatch.setattr(huggingface_hub, name, fail_with(ConnectionError()))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty cache and no network."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.chdir(tmp_path)
    unplug(monkeypatch)
    return tmp_path / "hub"


@pytest.mark.parametrize("given", ["a.onnx", "models/a.onnx", "models/A.ONNX", "./owner/repo", "a/b/c"])
def test_a_missing_file_is_not_taken_for_a_repository(hub, tmp_path, given):
    assert settle(given) == str(tmp_path / given)
    with pytest.raises(ModelError, match="no such encoder"):
        locate(settle(given))


def test_what_is_on_disk_comes_before_the_hub(hub, tmp_path):
    assert settle("owner/repo") == "owner/repo"
    (tmp_path / "owner/repo").mkdir(parents=True)
    with pytest.raises(ModelError, match="is not a file"):
        locate(settle("owner/repo"))


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert settle("~/a.onnx") == str(tmp_path / "a.onnx")


@pytest.mark.parametrize("given", ["", "https://example.org/a.onnx"])
def test_other_forms_are_refused(given):
    with pytest.raises(ModelError, match="OWNER/REPO"):
        settle(given)


@pytest.mark.parametrize("location", ["owner/repo", "owner/repo:onnx/a.onnx"])
def test_what_was_downloaded_needs_no_network(hub, location):
    file, reference = hub / "models--owner--repo/snapshots/abc/onnx/a.onnx", hub / "models--owner--repo/refs/main"
    for path in (file, reference):
        path.parent.mkdir(parents=True)
        path.write_text("abc")
    assert locate(location) == file


@pytest.mark.parametrize(
    ("files", "message"), [(["a.pt"], "no .onnx file"), (["a.onnx", "b.onnx"], r"\(a.onnx, b.onnx\).*owner/repo:FILE")]
)
def test_a_repository_alone_must_hold_one_model(hub, monkeypatch, files, message):
    monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda repository: files)
    with pytest.raises(ModelError, match=message):
        locate("owner/repo")


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (errors.LocalEntryNotFoundError("offline"), "connection"),
        (errors.EntryNotFoundError("404"), "no such file"),
        (errors.HFValidationError("name"), "spelling"),
        (OSError(errno.ENOSPC, "No space left on device"), "No space left.*HF_HOME"),
        (RuntimeError("cut off"), "--encoder FILE"),
    ],
)
def test_a_failed_download_names_the_cause(hub, monkeypatch, error, message):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fail_with(error))
    with pytest.raises(ModelError, match=f"owner/repo:a.onnx: .*{message}"):
        locate("owner/repo:a.onnx")


def test_a_real_download_is_then_used_offline(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    try:
        huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(*HUB_MODEL.split(":")))
    except Exception as error:
        pytest.skip(f"the Hugging Face Hub is out of reach: {type(error).__name__}")
    path = locate(HUB_MODEL)
    unplug(monkeypatch)
    assert locate(HUB_MODEL) == path
    with pytest.raises(ModelError, match=r"takes 'input_ids'.*expected a 16 kHz speaker encoder"):
        open_encoder(HUB_MODEL)
