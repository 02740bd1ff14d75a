from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.oauth import models
from generated.oauth.api import clients as api
from handlers.core.oauth.clients import Clients
from handlers.core.site import address_of


@dataclass
class ClientsHandlers(api.ClientsApi):
    clients: Clients

    @override
    async def register_client(
        self, request: api.RegisterClientRequest, context: Context
    ) -> models.Client:
        return await self.clients.register(request.body, address_of(context.http_request))
