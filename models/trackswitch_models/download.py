"""Fetching a published model once. A file takes its name in the cache only when it is whole and has been checked."""

import contextlib
import fcntl
import http.client
import logging
import os
import re
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from trackswitch_models.catalogue import CHOICES, SYSTEM_FOLDER, Published, cache_folder, published
from trackswitch_models.errors import ModelError
from trackswitch_models.runtime import MAX_MODEL_BYTES, digest, open_session

Progress = Callable[[int, int | None], None]
"""Takes the bytes so far, and the total if it is known. It may raise, to give up."""
TIMEOUT_S = 20.0
CHUNK_BYTES = 1 << 16
log = logging.getLogger("trackswitch.models")


def detector_file(detector: Path | str) -> Path:
    """The file that a `detector` setting means."""
    if model := published(detector):
        return fetch(model)
    if not Path(detector).suffix and not Path(detector).exists():
        raise ModelError(f"{detector}: no such model file, and it is not one of {CHOICES}")
    return Path(detector)


def cached(model: Published, folder: Path | None = None) -> Path | None:
    """A sound copy in `folder`, or else in either of the usual two. It uses no network."""
    for place in [folder] if folder else [cache_folder(), SYSTEM_FOLDER]:
        with contextlib.suppress(OSError):
            path = place / model.file
            if path.is_file() and (not model.sha256 or _is_pinned(path, model)):
                return path
    return None


def fetch(model: Published, progress: Progress = lambda done, total: None, folder: Path | None = None) -> Path:
    """The cached file, which is downloaded first if there is none."""
    if found := cached(model, folder):
        return found
    path, site = (folder or cache_folder()) / model.file, urlsplit(model.url).netloc
    try:
        with _draft_of(path) as draft:
            if found := cached(model, folder):  # another process has just fetched it
                return found
            log.info("fetching %s from %s", model.name, site)
            _download(model, draft, progress)
            draft.replace(path)
    except (OSError, http.client.HTTPException, ValueError, ModelError) as error:
        raise ModelError(f"{model.name} could not be fetched from {site}: {_cause(error, model)}") from None
    return path


def _is_pinned(path: Path, model: Published) -> bool:
    return path.stat().st_size == model.size and digest(path) == model.sha256


@contextlib.contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """One download at a time in a folder. The lock ends with its process, and the next holder clears up after it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        stack.callback(os.close, folder := os.open(path.parent, os.O_RDONLY))
        fcntl.flock(folder, fcntl.LOCK_EX)
        for stale in path.parent.glob(".download-*"):
            stale.unlink()
        draft = path.with_name(f".download-{os.getpid()}")
        draft.touch()
        stack.callback(draft.unlink, missing_ok=True)
        yield draft


def _download(model: Published, draft: Path, progress: Progress) -> None:
    request, redirects = urllib.request.Request(model.url, headers={"User-Agent": "trackswitch"}), _Redirects()
    if model.hub_path and (token := os.environ.get("HF_TOKEN", "").strip()):
        if not re.fullmatch(r"[!-~]+", token):
            raise ModelError("HF_TOKEN holds a space or an odd character")
        request.add_unredirected_header("Authorization", f"Bearer {token}")
    limit, done = model.size or MAX_MODEL_BYTES, 0
    with urllib.request.build_opener(redirects).open(request, timeout=TIMEOUT_S) as response, draft.open("wb") as file:
        total = response.length or model.size
        while max(done, total or 0) <= limit and (chunk := response.read1(CHUNK_BYTES)):
            done += file.write(chunk)
            progress(done, total)
        file.flush()
        os.fsync(file.fileno())
    if max(done, total or 0) > limit:
        raise ModelError("it is not the published file" if model.size else "it is above the limit of 1 GiB")
    if total and done < total:
        raise ModelError(f"it was cut short at {done:,} of {total:,} bytes")
    expected = model.sha256 or redirects.sha256 or _stated_sha256(response.headers)
    if expected and digest(draft) != expected:
        raise ModelError("it is not the published file, as its SHA-256 differs")
    if not model.sha256:
        try:
            open_session(draft)  # a network's sign-in page must not be kept for ever
        except ModelError as error:
            raise ModelError(f"it is {str(error).removeprefix(f'{draft}: ')}") from None


class _Redirects(urllib.request.HTTPRedirectHandler):
    """The hub states a file's hash, and then sends the client on to a store that must not be given the token."""

    sha256: str | None = None

    def redirect_request(self, req: Any, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Any:
        self.sha256 = self.sha256 or _stated_sha256(headers)
        old, new = urlsplit(req.full_url), urlsplit(newurl)
        if new.scheme not in ("https", old.scheme):
            raise ModelError("it was redirected to an address without https")
        request = super().redirect_request(req, fp, code, msg, headers, newurl)
        if request and old[:2] == new[:2] and (token := req.get_header("Authorization")):  # a renamed repository
            request.add_unredirected_header("Authorization", token)
        return request


def _stated_sha256(headers: Any) -> str | None:
    stated = re.search(r"\b[0-9a-f]{64}\b", headers.get("X-Linked-Etag", ""))
    return stated[0] if stated else None


def _cause(error: Exception, model: Published) -> str:
    if isinstance(error, urllib.request.HTTPError):
        private = model.hub_path and error.code in (401, 403, 404)
        return f"HTTP {error.code}" + (" (check the name, and set HF_TOKEN if it is private)" if private else "")
    if isinstance(error, http.client.IncompleteRead):
        return "it was cut short"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename} cannot be written ({error.strerror}); TRACKSWITCH_MODELS names another folder"
    reason = getattr(error, "reason", error)
    return getattr(reason, "strerror", None) or str(reason)
