from collections.abc import Mapping
from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.v1 import models
from generated.v1.api import service as api
from handlers.core.callers import Caller
from handlers.storage.database import Database

RELEASE = "0.1.0"


@dataclass
class ServiceHandlers(api.ServiceApi[Caller]):
    database: Database
    unset: Mapping[str, str]
    """For each optional part, the names of the settings that it lacks."""

    @override
    async def get_version(
        self, request: api.GetVersionRequest, context: Context[Caller]
    ) -> models.Version:
        return models.Version(server_version=RELEASE)

    @override
    async def ping(self, request: api.PingRequest, context: Context[Caller]) -> models.Done:
        return models.Done()

    @override
    async def get_health(
        self, request: api.GetHealthRequest, context: Context[Caller]
    ) -> models.Done:
        await self.database.check()
        return models.Done()

    @override
    async def get_features(
        self, request: api.GetFeaturesRequest, context: Context[Caller]
    ) -> models.Features:
        missing = {part: settings for part, settings in self.unset.items() if settings}
        return models.Features(
            model="model" not in missing,
            voice="voice" not in missing,
            speech="speech" not in missing,
            skills="skills" not in missing,
            gateway=models.FeaturesGateway(
                openai="gateway.openai" not in missing,
                anthropic="gateway.anthropic" not in missing,
                gemini="gateway.gemini" not in missing,
            ),
            missing=missing,
        )
