from pathlib import Path

from typing_extensions import override

from apivow.runtime import Context
from generated.pages.api import assets as api

_FOLDER = Path(__file__).with_name("static")
THEME = (_FOLDER / "theme.css").read_text("utf-8")
_STYLE = THEME + (_FOLDER / "style.css").read_text("utf-8")
_SCRIPT = (_FOLDER / "passkeys.js").read_text("utf-8")


class AssetsHandlers(api.AssetsApi):
    @override
    async def get_style(self, request: api.GetStyleRequest, context: Context) -> str:
        return _STYLE

    @override
    async def get_script(self, request: api.GetScriptRequest, context: Context) -> str:
        return _SCRIPT
