"""OAuth's form for every answer under /oauth, the framework's own refusals included."""

import json
import re
from typing import Any

from authlib.oauth2.rfc6749 import OAuth2Error
from falcon.asgi import Request, Response

from generated.errors import OauthCode
from generated.oauth import models
from handlers.surfaces.pages.guard import is_page

_FORBIDDEN_IN_A_DESCRIPTION = re.compile(r'[^ -~]|["\\]')


async def answer_refusal(
    req: Request, resp: Response | None, error: OAuth2Error, *_: Any, **__: Any
) -> None:
    """A Falcon error handler."""
    assert resp
    description = error.get_error_description() or "The request is refused."
    body = models.Error(error=str(error.error), error_description=description)
    resp.status = 401 if error.error == OauthCode.INVALID_CLIENT else 400
    resp.content_type, resp.data = "application/json", body.model_dump_json().encode()


class OAuthForm:
    async def process_response(self, req: Request, resp: Response, *_: Any) -> None:
        if not req.path.startswith("/oauth/") or is_page(req):
            return
        resp.set_headers({"Cache-Control": "no-store", "Pragma": "no-cache"})
        if resp.status_code == 401:
            resp.set_header("WWW-Authenticate", 'Basic realm="oauth"')
        if resp.status_code >= 400 and resp.data:
            body = json.loads(resp.data)
            description = _FORBIDDEN_IN_A_DESCRIPTION.sub("'", body["error_description"])
            body |= {"error": _code(req, resp.status_code, body), "error_description": description}
            resp.data = json.dumps(body).encode()


def _code(req: Request, status: int, body: dict[str, str]) -> str:
    if status in (429, 503):
        return OauthCode.TEMPORARILY_UNAVAILABLE
    if status >= 500:
        return OauthCode.SERVER_ERROR
    code = body["error"] if body["error"] in list(OauthCode) else OauthCode.INVALID_REQUEST
    if (req.path, status, code) != ("/oauth/register", 400, OauthCode.INVALID_REQUEST):
        return code
    if body.get("field", "").startswith("redirect_uris"):
        return OauthCode.INVALID_REDIRECT_URI
    return OauthCode.INVALID_CLIENT_METADATA
