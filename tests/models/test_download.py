"""Named detectors, from a site on loopback."""

import dataclasses
import hashlib
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.clips import write_clip
from support.detectors import yolox
from support.model_site import ModelSite
from support.rtsp import wait_until
from trackswitch import Pipeline, Tracking, TrackswitchError, config
from trackswitch_models import download
from trackswitch_models.catalogue import NAMED, published
from trackswitch_models.download import cached, fetch

ON_HUB, HUB_PATH = "hf://acme/yard/onnx/model.onnx", "/acme/yard/resolve/main/onnx/model.onnx"
PATH = "/yolox_nano.onnx"


@pytest.fixture
def body(tmp_path):
    return Path(yolox(tmp_path / "made.onnx")).read_bytes()


@pytest.fixture
def nano(site, body, monkeypatch):
    """yolox-nano, pinned to a model made here."""
    model = dataclasses.replace(NAMED["yolox-nano"], sha256=hashlib.sha256(body).hexdigest(), size=len(body))
    monkeypatch.setitem(NAMED, model.name, model)
    site.pages[PATH] = body
    return model


def kept(tmp_path):
    return [path.name for path in (tmp_path / "models").rglob("*") if path.is_file()]


def test_a_model_is_fetched_once_and_only_when_it_is_named_and_run(site, nano):
    Pipeline().close()
    Pipeline(Tracking(tracker="cc", detector="yolox-nano")).close()
    assert not site.asked
    for name in ("yolox-nano", "YOLOX_Nano"):
        assert Pipeline(Tracking(detector=name)).models["detector"] == nano.sha256
    assert site.asked == [(PATH, None)]


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (lambda body: (503, {}, b""), "HTTP 503"),
        (lambda body: (200, {"Content-Length": len(body)}, body[:1000]), "cut short"),
        (lambda body: (200, {"Content-Length": None}, body[:1000]), "cut short"),
        (lambda body: (200, {"Content-Length": None, "Transfer-Encoding": "chunked"}, b"ff\r\nab"), "cut short"),
        (lambda body: body[::-1], "SHA-256 differs"),
        (lambda body: (200, {"Content-Length": None}, body * 2), "not the published file"),
    ],
)
def test_a_bad_download_is_not_kept_and_the_next_succeeds(site, nano, body, tmp_path, page, cause):
    site.pages[PATH] = page(body)
    with pytest.raises(TrackswitchError, match=f"yolox-nano could not be fetched from 127.0.0.1.*{cause}"):
        fetch(nano)
    assert not kept(tmp_path)
    site.pages[PATH], steps = body, []
    assert fetch(nano, lambda *step: steps.append(step)).read_bytes() == body
    assert steps[-1] == (len(body), len(body))


def test_a_site_that_goes_silent_is_given_up(site, nano, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_S", 0.2)
    site.gate.clear()
    with pytest.raises(TrackswitchError, match="timed out"):
        fetch(nano)
    assert not kept(tmp_path)


def test_a_damaged_copy_is_fetched_again(nano, body):
    fetch(nano).write_bytes(bytes(len(body)))
    assert cached(nano) is None
    assert fetch(nano).read_bytes() == body


def test_many_at_once_make_one_download(site, nano, body):
    site.gate.clear()
    with ThreadPoolExecutor(4) as pool:
        paths = pool.map(fetch, [nano] * 4)
        wait_until(lambda: site.asked, "a request")
        site.gate.set()
    assert ({path.read_bytes() for path in paths}, len(site.asked)) == ({body}, 1)


def test_a_killed_download_leaves_no_model_and_is_cleared_up(site, body, tmp_path):
    site.pages[HUB_PATH] = body
    site.gate.clear()
    with subprocess.Popen([sys.executable, "-m", "trackswitch", "models", ON_HUB]) as process:
        wait_until(lambda: site.asked, "a request", 100)
        process.kill()
    assert kept(tmp_path)
    assert cached(published(ON_HUB)) is None
    site.gate.set()
    fetch(published(ON_HUB))
    assert kept(tmp_path) == ["model.onnx"]


def test_the_token_goes_only_to_the_hub_and_its_stated_hash_is_checked(site, nano, body, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret\n")
    with ModelSite() as store:
        site.pages[HUB_PATH] = 307, {"Location": "/renamed"}, b""
        site.pages["/renamed"] = 302, {"Location": f"{store.url}/blob", "X-Linked-Etag": f'"{nano.sha256}"'}, b""
        store.pages["/blob"] = body.replace(b"detector", b"defector")
        with pytest.raises(TrackswitchError, match="SHA-256 differs"):
            fetch(published(ON_HUB))
        store.pages["/blob"] = body
        assert fetch(published(ON_HUB)).read_bytes() == body
    fetch(nano)
    assert {token for _, token in store.asked} == {None}
    assert dict(site.asked) == {HUB_PATH: "Bearer hf_secret", "/renamed": "Bearer hf_secret", PATH: None}


def test_a_sign_in_page_is_not_kept_as_a_model(site, tmp_path):
    site.pages[HUB_PATH] = b"<html>Welcome to the guest network</html>"
    with pytest.raises(TrackswitchError, match="it is not a usable ONNX model"):
        fetch(published(ON_HUB))
    assert not kept(tmp_path)


def test_a_revision_is_kept_apart(site, body):
    site.pages["/acme/yard/resolve/refs%2Fpr%2F2/my%20model.onnx"] = body
    assert fetch(published("hf://acme/yard@refs%2Fpr%2F2/my model.onnx")).read_bytes() == body
    assert cached(published("hf://acme/yard/my model.onnx")) is None


@pytest.mark.parametrize("name", ["hf://a/b", "hf://a/b/../../m.onnx", "hf://a/b@%2e%2e/m.onnx", "hf://a/b/m.pt"])
def test_an_address_that_names_no_model_is_refused(name):
    with pytest.raises(TrackswitchError):
        published(name)


def test_settings_that_cannot_work_are_named_without_their_secrets(site, nano, tmp_path, monkeypatch):
    (tmp_path / "models").touch()
    with pytest.raises(TrackswitchError, match=r"cannot be written.*TRACKSWITCH_MODELS"):
        fetch(nano)
    monkeypatch.setenv("TRACKSWITCH_MIRROR", site.url.replace("//", "//me:hunter2@"))
    with pytest.raises(TrackswitchError, match="TRACKSWITCH_MIRROR must be") as refusal:
        fetch(nano)
    assert "hunter2" not in str(refusal.value)


def test_the_config_takes_names_as_they_are_and_files_from_its_folder(tmp_path):
    names = {"a": "yolox-s", "b": ON_HUB, "c": "./yolox-s"}
    tables = {"cameras": {key: {"source": "clip.mp4", "detector": name} for key, name in names.items()}}
    detectors = [camera.tracking.detector for camera in config.parse(tables, tmp_path).cameras.values()]
    assert detectors == ["yolox-s", ON_HUB, str(tmp_path / "yolox-s")]


def test_the_commands_and_a_cache_that_was_copied_to_a_box_with_no_network(site, body, cli, tmp_path):
    clip = write_clip(tmp_path / "clip.mp4")
    track = "track", clip, "--out", tmp_path / "rows.txt", "--detector"
    listing = cli("models").stdout
    assert all(name in listing for name in NAMED)
    assert "choose yolox-nano" in cli("models", "yolox-nano", "yolox-m").stderr
    assert "yolox-nano, yolox-tiny" in cli(*track, "yolox-m").stderr
    (tmp_path / "site.toml").write_text(f'[cameras.a]\nsource = "clip.mp4"\ndetector = "{ON_HUB}"')
    check = "check", "--config", tmp_path / "site.toml"
    assert cli(*check, "--offline").returncode == 0
    assert not site.asked
    for words in (check, (*track, ON_HUB)):
        failed = cli(*words)
        assert (failed.returncode, "HTTP 404" in failed.stderr) == (2, True)

    site.pages[HUB_PATH] = body
    assert Path(cli("models", ON_HUB).stdout.strip()).read_bytes() == body
    shutil.move(tmp_path / "models", tmp_path / "copy")
    site.asked.clear()
    box = {"TRACKSWITCH_MODELS": str(tmp_path / "copy")}
    assert ON_HUB in cli("models", env=box).stdout
    assert [cli(*words, env=box).returncode for words in (check, (*track, ON_HUB))] == [0, 0]
    assert not site.asked
