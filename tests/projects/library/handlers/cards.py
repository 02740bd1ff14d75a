from apivow.runtime import Principal


async def read_card(token: str, _request: object) -> Principal | None:
    """A card is `card`, and then its scopes, joined by dots."""
    kind, *scopes = token.split(".")
    return Principal(subject="reader", scopes=set(scopes)) if kind == "card" else None
