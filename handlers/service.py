from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.exc import DBAPIError
from typing_extensions import override

from apivow.runtime import Context
from generated import errors
from generated.v1 import models
from generated.v1.api import service as api
from handlers.storage.database import Database

RELEASE = "0.1.0"


@dataclass
class ServiceHandlers(api.ServiceApi):
    database: Database

    @override
    async def get_version(self, request: api.GetVersionRequest, context: Context) -> models.Version:
        return models.Version(server_version=RELEASE)

    @override
    async def ping(self, request: api.PingRequest, context: Context) -> models.Done:
        return models.Done()

    @override
    async def get_health(self, request: api.GetHealthRequest, context: Context) -> models.Done:
        try:
            async with self.database.engine.connect() as connection:
                await connection.execute(select(1))
        except DBAPIError as error:
            raise errors.Unavailable from error
        return models.Done()
