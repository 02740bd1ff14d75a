from typing import Any

from falcon.asgi import Request, Response

from generated.app import SERVICE
from handlers.core import clock
from handlers.core.metering import quotas


class QuotaHeaders:
    """Middleware. Any route that meets a meter gets the headers, whatever its answer."""

    async def process_request(self, req: Request, _resp: Response) -> None:
        req.context.quotas = quotas.start_report()

    async def process_response(self, req: Request, resp: Response, *_: Any) -> None:
        report: quotas.Report | None = req.context.get("quotas")
        if report and (quota := report.tightest):
            values = (quota.allowed, quota.remaining, clock.seconds_until(quota.resets_at))
            resp.set_headers(zip(SERVICE.quota_headers, map(str, values), strict=True))
