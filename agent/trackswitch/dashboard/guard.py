"""Who may see the page.

Any web site that the operator visits can send requests to a loopback port, and can point a name of its own at it.
So Host and Origin are checked everywhere, and beyond loopback there is a token as well.
"""

import hashlib
import hmac
import ipaddress
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

STATIC = Path(__file__).parent / "static"
PUBLIC = {"/static/style.css", "/static/icon.svg"}
MAX_FORM_BYTES = 4096
HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' blob: data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, names: Iterable[str], token: str | None) -> None:
        """`names` are the host names, beside localhost, by which the page may be reached."""
        self._app = app
        self._names = {"localhost", *(name.lower() for name in names)}
        self._digest = _digest(token) if token else None
        self._cookie = f"trackswitch-{_digest(self._digest or '')[:8]}"  # cookies are shared by all ports of a host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers.setdefault("cache-control", "no-cache" if "etag" in headers else "no-store")
            await send(message)

        refusal = await self._refusal(Request(scope, receive))
        await (refusal or self._app)(scope, receive, send_guarded)

    async def _refusal(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if not self._known(host):
            return PlainTextResponse("This host name is not allowed: start the dashboard with --allow-host.", 403)
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return PlainTextResponse("Requests from other sites are not allowed.", 403)
        if self._digest is None or request.scope["path"] in PUBLIC:
            return None
        if request.method == "POST":
            return await self._sign_in(request, self._digest)
        bearer = _digest(request.headers.get("authorization", "").removeprefix("Bearer "))
        if self._right(bearer) or self._right(request.cookies.get(self._cookie, "")):
            return None
        return _form(wrong=False)

    def _known(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ipaddress.ip_address(name).is_loopback or self._digest is not None
        except ValueError:
            return False

    def _right(self, digest: str) -> bool:
        return hmac.compare_digest(digest.encode(), (self._digest or "").encode())

    async def _sign_in(self, request: Request, digest: str) -> Response:
        length = request.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > MAX_FORM_BYTES or "transfer-encoding" in request.headers:
            return _form(wrong=True)
        form = parse_qs((await request.body()).decode(errors="replace"))
        if not self._right(_digest(form.get("token", [""])[0].strip())):
            return _form(wrong=True)
        response = RedirectResponse("./", 303)
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(self._cookie, digest, max_age=30 * 86_400, httponly=True, samesite="lax", secure=secure)
        return response


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _form(wrong: bool) -> Response:
    page = (STATIC / "sign-in.html").read_text("utf-8")
    return HTMLResponse(page.replace(" hidden>", ">") if wrong else page, 401, {"www-authenticate": "Bearer"})
