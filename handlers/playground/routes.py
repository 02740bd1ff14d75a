"""The playground's routes. They are in no spec, because nothing about them is promised."""

import asyncio
import base64
import hashlib
import json
import logging
from typing import Any

import falcon
from falcon.asgi import Request, Response

from apivow.runtime import App
from handlers.playground.scripts import PAGE, CannotCompile, compile_scripts
from handlers.surfaces.pages.assets import THEME

log = logging.getLogger(__name__)

_PATH = "/playground"
# So that the page imports the SDK by the names that an app would use.
_IMPORT_MAP = json.dumps(
    {
        "imports": {
            "companion-client": f"{_PATH}/sdk/index.js",
            "companion-client/session": f"{_PATH}/sdk/session.js",
        }
    }
)
_IMPORT_MAP_HASH = base64.b64encode(hashlib.sha256(_IMPORT_MAP.encode()).digest()).decode()
_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'self' 'sha256-{_IMPORT_MAP_HASH}'; style-src 'self'; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


def add_playground(app: App, url: str) -> None:
    playground = _Playground(url + _PATH)
    app.add_route(_PATH, playground)
    app.add_route(f"{_PATH}/style.css", playground, suffix="style")
    app.add_route(f"{_PATH}/{{path:path}}", playground, suffix="script")
    app.add_middleware(playground)


class _Playground:
    def __init__(self, url: str) -> None:
        self._url = url
        self._scripts: dict[str, str] = {}

    async def process_startup(self, *_: Any) -> None:
        log.info("Try the API in the playground: %s", self._url)

    async def on_get(self, req: Request, resp: Response) -> None:
        """It compiles on every load, so that an edit shows at once."""
        resp.set_headers(_HEADERS)
        try:
            self._scripts = await asyncio.to_thread(compile_scripts)
        except CannotCompile as error:
            resp.status, resp.content_type, resp.text = 503, falcon.MEDIA_TEXT, str(error)
            return
        page = (PAGE / "index.html").read_text("utf-8")
        resp.content_type, resp.text = falcon.MEDIA_HTML, page.replace("$IMPORT_MAP", _IMPORT_MAP)

    async def on_get_style(self, req: Request, resp: Response) -> None:
        resp.set_headers(_HEADERS)
        resp.content_type = "text/css; charset=utf-8"
        resp.text = THEME + (PAGE / "style.css").read_text("utf-8")

    async def on_get_script(self, req: Request, resp: Response, path: str) -> None:
        if path not in self._scripts:
            raise falcon.HTTPNotFound
        resp.set_headers(_HEADERS)
        resp.content_type, resp.text = "text/javascript; charset=utf-8", self._scripts[path]
