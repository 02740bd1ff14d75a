"""What the companion may know and do in a session. Whatever reaches a model asks here first.

In a visitor's session the companion is its owner's representative. It starts from nothing, and has
only what is listed here, so a scope or a kind of data that is added later is withheld from it.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

from generated.scopes import Scope
from handlers.core.callers import Caller
from handlers.core.memory import facts
from handlers.core.session_rows import Session
from handlers.storage.documents import Visit, Visitor

# These decide what a visit's history may come to hold, so they are fixed when it begins.
_FIXED = frozenset(
    {Scope.REPRESENT, Scope.EXPOSE_FACTS, Scope.EXPOSE_KNOWLEDGE, Scope.REPRESENT_REMEMBER}
)
# These reach nothing of the owner's.
_HARMLESS = frozenset(
    {
        Scope.CHAT,
        Scope.CHAT_INSTRUCTIONS,
        Scope.FILES,
        Scope.VOICE,
        Scope.CALL,
        Scope.EVENTS_SUBSCRIBE,
        Scope.WORLDSTATE_WRITE,
        Scope.UI_RENDER,
        Scope.DATA_ACTIVITY,
        Scope.REPRESENT_PAIR,
    }
)


@dataclass(frozen=True, kw_only=True)
class Exposure:
    caller: Caller
    """With only the scopes that count in this session."""
    namespaces: Collection[facts.Namespace]
    kinds: Collection[facts.FactKind] = facts.KINDS
    has_knowledge: bool
    has_visitor_notes: bool = False


def new_visit(caller: Caller, visitor: Visitor) -> Visit:
    caller.require(Scope.REPRESENT)
    return Visit(visitor=visitor, scopes=sorted(caller.scopes & _FIXED))


def of(caller: Caller, session: Session) -> Exposure:
    """`session_rows` has seen to it that the caller holds all of a visit's scopes."""
    if (visit := session.visit) is None:
        has_knowledge = Scope.MEMORY_READ_CORE in caller.scopes
        return Exposure(
            caller=caller, namespaces=facts.readable(caller), has_knowledge=has_knowledge
        )
    scopes = caller.scopes & _HARMLESS.union(visit.scopes)
    return Exposure(
        caller=replace(caller, scopes=scopes),
        namespaces=["core"],
        kinds=facts.KINDS if Scope.EXPOSE_FACTS in scopes else ["identity", "preference"],
        has_knowledge=Scope.EXPOSE_KNOWLEDGE in scopes,
        has_visitor_notes=Scope.REPRESENT_REMEMBER in scopes,
    )
