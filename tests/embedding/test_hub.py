import errno
import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import huggingface_hub
import pytest
from huggingface_hub import constants, file_download

from speakerid.embedding import hub as module
from speakerid.embedding.hub import DEFAULT_ENCODER, DEFAULT_REVISION, locate, settle
from speakerid.errors import ModelError
from tests.embedding.graphs import write_encoder

REPOSITORY, FILE = DEFAULT_ENCODER.split(":")
MAIN = "1" * 40


class Handler(BaseHTTPRequestHandler):
    """The two routes of the Hub that we use. Its files are in `server.files`, by repository, commit and name."""

    def do_GET(self):
        self.server.requests.append(self.path)
        status, headers, body = self.answer(self.path.partition("?")[0].removeprefix("/api/models")[1:].split("/", 4))
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_HEAD(self):
        self.do_GET()

    def answer(self, parts):
        if self.server.refusal:
            return 403, self.server.refusal, b""
        if not (commits := self.server.files.get("/".join(parts[:2]))):
            return 404, {"X-Error-Code": "RepoNotFound"}, b""
        commit = MAIN if parts[3] == "main" else parts[3]
        if parts[2] == "tree":
            listing = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in commits[commit]]
            return 200, {}, json.dumps(listing).encode()
        if not (body := commits[commit].get(parts[4])):
            return 404, {"X-Error-Code": "EntryNotFound"}, b""
        return 200, {"X-Repo-Commit": commit, "ETag": hashlib.sha256(body).hexdigest()}, body

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """A hub on the loopback address, whose default encoder has changed since it was pinned, and an empty cache."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.pinned = Path(write_encoder(tmp_path / "pinned.onnx")).read_bytes()
    server.requests, server.refusal = [], None
    server.files = {
        REPOSITORY: {DEFAULT_REVISION: {FILE: server.pinned}, MAIN: {FILE: b"newer", "other.onnx": b"other"}},
        "owner/repo": {MAIN: {"README.md": b"text", "onnx/a.onnx": b"a"}},
    }
    address = f"http://127.0.0.1:{server.server_port}"
    for name, value in {
        "ENDPOINT": address,
        "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
    }.items():
        monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(file_download, name, value, raising=False)  # Older clients keep copies there.
    for name, value in {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path / "hub"), "no_proxy": "*"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(module, "DEFAULT_SHA256", hashlib.sha256(server.pinned).hexdigest())
    monkeypatch.chdir(tmp_path)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


def content(location):
    return locate(location)[0].read_bytes()


@pytest.mark.parametrize("given", ["a.onnx", "models/a.onnx", "models/A.ONNX", "models/a.ort", "./owner/repo", "a/b/c"])
def test_a_missing_file_is_not_taken_for_a_repository(tmp_path, given):
    assert settle(given) == str(tmp_path / given)
    with pytest.raises(ModelError, match="no such encoder"):
        locate(settle(given))


def test_a_name_too_long_for_the_disk_is_refused():
    with pytest.raises(ModelError, match=r"too long|no such encoder"):
        locate(settle("a" * 300))


def test_what_is_on_disk_comes_before_the_hub(tmp_path):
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


def test_the_default_comes_from_its_pinned_revision_and_is_logged(hub, caplog):
    with caplog.at_level("INFO", "speakerid"):
        assert content(settle(DEFAULT_ENCODER)) == hub.pinned
    assert f"downloading {DEFAULT_ENCODER}" in caplog.text


def test_a_wrong_checksum_is_refused_until_the_hub_serves_the_right_file(hub):
    hub.files[REPOSITORY][DEFAULT_REVISION][FILE] = b"another model"
    for _ in range(2):
        with pytest.raises(ModelError, match="wrong checksum"):
            locate(DEFAULT_ENCODER)
    hub.files[REPOSITORY][DEFAULT_REVISION][FILE] = hub.pinned
    assert content(DEFAULT_ENCODER) == hub.pinned


def test_a_default_damaged_on_disk_is_downloaded_again(hub):
    locate(DEFAULT_ENCODER)[0].write_bytes(b"damaged")
    assert content(DEFAULT_ENCODER) == hub.pinned


@pytest.mark.parametrize("location", [DEFAULT_ENCODER, "owner/repo", "owner/repo:onnx/a.onnx"])
def test_what_was_downloaded_needs_no_network(hub, location):
    first = locate(location)
    hub.requests.clear()
    assert locate(location) == first
    assert not hub.requests


def test_the_default_starts_again_without_the_hubs_client_or_onnx(hub):
    program = (
        "import sys; from speakerid.embedding import encoder, hub;"
        f"hub.DEFAULT_SHA256 = {module.DEFAULT_SHA256!r}; encoder.open_encoder(hub.DEFAULT_ENCODER);"
        "print(*sorted({'onnx', 'huggingface_hub.errors', 'huggingface_hub.file_download'} & set(sys.modules)))"
    )
    locate(DEFAULT_ENCODER)
    paths = [str(Path(module.__file__).parents[2]), os.environ.get("PYTHONPATH", "")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    imported = [subprocess.check_output([sys.executable, "-c", program], env=environment).split() for _ in range(2)]
    assert imported == [[b"onnx"], []]


def test_a_repository_alone_works_from_the_hubs_cache_if_the_hub_cannot_be_asked(hub, cache):
    first = locate("owner/repo")
    shutil.rmtree(cache)
    hub.refusal = {"Server": "firewall"}
    assert locate("owner/repo") == first


def test_a_repository_of_several_models_lists_them_though_one_is_downloaded():
    locate(f"{REPOSITORY}:other.onnx")
    with pytest.raises(ModelError, match=rf"\({FILE}, other.onnx\).*{REPOSITORY}:FILE"):
        locate(REPOSITORY)


def test_a_repository_without_a_model_says_so(hub):
    del hub.files["owner/repo"][MAIN]["onnx/a.onnx"]
    with pytest.raises(ModelError, match=r"no \.onnx file"):
        locate("owner/repo")


@pytest.mark.parametrize(
    ("location", "refusal", "message"),
    [
        ("owner/repo:b.onnx", None, "no such file"),
        ("owner/typo:a.onnx", None, "neither a file nor a repository"),
        ("owner/typo", None, "neither a file nor a repository"),
        ("owner/repo:a.onnx", {"X-Error-Code": "GatedRepo"}, "is gated"),
        ("owner/repo", {"Server": "firewall"}, "connection.*--encoder FILE"),
        (DEFAULT_ENCODER, {"Server": "firewall"}, "connection.*--encoder FILE"),
        (DEFAULT_ENCODER, {"X-Error-Code": "RepoNotFound"}, "connection.*--encoder FILE"),
    ],
)
def test_a_failed_download_names_the_cause(hub, location, refusal, message):
    hub.refusal = refusal
    with pytest.raises(ModelError, match=f"{location}: .*{message}"):
        locate(location)


def test_a_full_disk_is_named(monkeypatch):
    def download(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.raises(ModelError, match=r"No space left.*HF_HOME"):
        locate(DEFAULT_ENCODER)
