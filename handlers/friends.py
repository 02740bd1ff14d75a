from dataclasses import dataclass

from typing_extensions import override

from apivow.runtime import Context
from generated.v1 import models
from generated.v1.api import friends as api
from handlers.core.callers import Caller
from handlers.core.social.friends import Friends
from handlers.mapping.people import person


@dataclass
class FriendsHandlers(api.FriendsApi[Caller]):
    friends: Friends

    @override
    async def create_proof(
        self, request: api.CreateProofRequest, context: Context[Caller]
    ) -> models.Proof:
        proof = await self.friends.prove(context.principal, request.body.owner)
        return models.Proof(
            proof=proof.secret, owner=person(proof.owner), expires_at=proof.expires_at
        )

    @override
    async def pair_visitor(
        self, request: api.PairVisitorRequest, context: Context[Caller]
    ) -> models.Paired:
        friend = await self.friends.pair(context.principal, request.session_id, request.body.proof)
        return models.Paired(friend=person(friend))

    @override
    async def list_friends(
        self, request: api.ListFriendsRequest, context: Context[Caller]
    ) -> models.FriendList:
        friends = await self.friends.of(context.principal, request.limit, request.offset)
        return models.FriendList(friends=[*map(person, friends)])

    @override
    async def end_friendship(
        self, request: api.EndFriendshipRequest, context: Context[Caller]
    ) -> models.Done:
        await self.friends.end(context.principal, request.friend_id)
        return models.Done()
