import json
from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.pages import models
from generated.pages.api import approvals as api
from handlers.core.accounts.approvals import Approvals
from handlers.core.callers import Caller
from handlers.surfaces.pages.views import reader, render, sender
from handlers.surfaces.site import Site


@dataclass
class ApprovalsHandlers(api.ApprovalsApi[Caller]):
    approvals: Approvals
    site: Site

    @override
    async def show_approval(
        self, request: api.ShowApprovalRequest, context: Context[Caller]
    ) -> str:
        user = reader(context)
        action = await self.approvals.find(user, request.id)
        return render(
            "approval",
            user,
            action=action,
            details=json.dumps(action.args, indent=2, ensure_ascii=False),
            app=await self.approvals.asker(action),
            has_passkey=bool(await self.approvals.passkeys.of(user)),
        )

    @override
    async def challenge_approval(
        self, request: api.ChallengeApprovalRequest, context: Context[Caller]
    ) -> models.WebAuthn:
        user = sender(context, request.body.csrf)
        origin = self.site.place(context.http_request).origin
        return await self.approvals.challenge(origin, user, request.id)

    @override
    async def decide_approval(
        self, request: api.DecideApprovalRequest, context: Context[Caller]
    ) -> models.Outcome:
        user = sender(context, request.body.csrf)
        origin = self.site.place(context.http_request).origin
        if request.body.decision == "deny":
            done = await self.approvals.deny(user, request.id)
        else:
            done = await self.approvals.approve(origin, user, request.id, request.body.assertion)
        return models.Outcome(status=done.status, outcome=done.outcome)
