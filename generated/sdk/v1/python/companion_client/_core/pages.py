"""Results that lead on to the pages after them."""

from collections.abc import AsyncIterator, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, SupportsIndex, TypeVar

import httpx2

from .calls import Call
from .declarations import Paging
from .errors import ApiError, invalid_response
from .io import END, AsyncIO, Flow, run, run_async
from .responses import result_of
from .transport import Transport
from .values import ApiModel, plain, properties_of

Item = TypeVar("Item")
P = TypeVar("P")


class Position:
    """What the next page is worked out from. It holds no page, so that a page can hold it.

    It is read as the page arrives, since the caller may then change the page's items.
    """

    def __init__(
        self,
        page: Any,
        paging: Paging,
        transport: Transport,
        call: Call,
        response: httpx2.Response,
    ) -> None:
        self.paging, self.transport, self.call, self.response = (
            paging,
            transport,
            call,
            response,
        )
        items = _items(page, paging.items)
        self.count = len(items)
        self.has_more = _at(page, paging.has_more) if paging.has_more else None
        self.total = _at(page, paging.total) if paging.total else None
        holder = (items[-1] if items else None) if paging.kind == "item_id" else page
        self.next = plain(_at(holder, paging.next)) if paging.next else None


class Pages(Generic[P]):
    """This page and those after it. Use `for` with Client, and `async for` with AsyncClient."""

    def __init__(self, first: P) -> None:
        self._first = first
        self._position: Position | None = getattr(first, "_position", None)

    def __iter__(self) -> Iterator[P]:
        self._require(is_async=False)
        page, walk = self._first, _Walk(self._position)
        while page is not END:
            yield page
            page = run(walk.next_page())

    async def __aiter__(self) -> AsyncIterator[P]:
        self._require(is_async=True)
        page, walk = self._first, _Walk(self._position)
        while page is not END:
            yield page
            page = await run_async(walk.next_page())

    def _require(self, *, is_async: bool) -> None:
        if (
            self._position
            and isinstance(self._position.transport.io, AsyncIO) != is_async
        ):
            raise TypeError(
                "Walk the pages of Client with `for`, of AsyncClient with `async for`."
            )


class _Paged:
    __slots__ = ()
    __items__: ClassVar[Sequence[str]] = ()
    """The path to the items of a page that no call returned, and that so stands alone."""

    def iter_pages(self) -> Pages[Self]:
        return Pages(self)

    def __iter__(self) -> Iterator[Any]:
        path = self._path()
        return (item for page in Pages(self) for item in _items(page, path))

    def __aiter__(self) -> AsyncIterator[Any]:
        path = self._path()
        return (item async for page in Pages(self) for item in _items(page, path))

    def _path(self) -> Sequence[str]:
        position: Position | None = getattr(self, "_position", None)
        return position.paging.items if position else self.__items__


if TYPE_CHECKING:

    class Page(ApiModel, Generic[Item]):
        def iter_pages(self) -> Pages[Self]: ...
        def __iter__(self) -> Iterator[Item]: ...  # type: ignore[override]
        def __aiter__(self) -> AsyncIterator[Item]: ...

else:

    class Page(_Paged, ApiModel):
        """Iterating it gives the items of this page and of every later one."""

        # A slot is not compared, copied, pickled or dumped.
        __slots__ = ("_position",)

        def __class_getitem__(cls, _):
            return cls


class ListPage(_Paged, list[Item]):
    """A page that is a list. Its length and indexes are its own, but iterating it walks on."""

    __slots__ = ("_position",)

    def __iter__(self) -> Iterator[Item]:
        return super().__iter__()

    def __aiter__(self) -> AsyncIterator[Item]:
        return super().__aiter__()

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return type(self), (self[:],)


def as_page(result: Any, position: Position) -> Any:
    page = ListPage(result) if isinstance(result, list) else result
    if isinstance(page, _Paged):
        object.__setattr__(page, "_position", position)
    return page


class _Walk:
    def __init__(self, position: Position | None) -> None:
        self._position = position
        self._seen: set[str] = set()

    def next_page(self) -> Flow[Any]:
        if (position := self._position) is None or (
            call := self._next_call(position)
        ) is None:
            return END
        transport = position.transport
        response = yield from transport.send(call)
        result = result_of(transport, call, response)
        self._position = Position(result, position.paging, transport, call, response)
        return END if result is None else as_page(result, self._position)

    def _next_call(self, position: Position) -> Call | None:
        paging, call = position.paging, position.call
        if position.has_more is False:
            return None
        if paging.argument:
            current, wanted = call.position, _next_value(position)
        else:
            current, wanted = position.response.url, _next_link(position)
        if wanted is None or wanted == "":
            if paging.kind == "item_id" and position.count:
                raise _invalid_page(position, "its last item has no id to go on from.")
            if position.has_more is True:
                raise _invalid_page(
                    position, "it says that there is more, but leads to no next page."
                )
            return None
        self._seen.add(str(current))
        if str(wanted) in self._seen:
            raise _invalid_page(position, "its next page is one that was read already.")
        return call.at(wanted) if paging.argument else call.following(wanted)


def _next_value(position: Position) -> Any:
    paging, current, total = position.paging, position.call.position, position.total
    if paging.kind in ("cursor", "item_id"):
        return position.next
    if not position.count:
        return None
    if paging.kind == "offset":
        wanted = done = int(current or 0) + position.count
    else:
        wanted = int(paging.first_page if current is None else current) + 1
        done = wanted - paging.first_page
    is_last = (
        isinstance(total, int | float)
        and done >= total
        and position.has_more is not True
    )
    return None if is_last else wanted


def _next_link(position: Position) -> str | None:
    response = position.response
    if position.paging.kind == "next_link":
        link = position.next
    else:
        links = response.links.values()
        nexts = (
            own["url"] for own in links if "next" in own.get("rel", "").lower().split()
        )
        link = next(nexts, None)
    if not link:
        return None
    try:
        url = response.url.join(str(link))
    except (httpx2.InvalidURL, ValueError):
        url = httpx2.URL()
    if url.scheme not in ("http", "https"):
        raise _invalid_page(position, "its next link is not an HTTP address.")
    return str(url)


def _invalid_page(position: Position, reason: str) -> ApiError:
    response = position.response
    return invalid_response(position.transport.api, response, reason, response.text)


def _items(page: Any, path: Sequence[str]) -> list[Any]:
    items = _at(page, path)
    return items[:] if isinstance(items, list) else []


def _at(value: Any, path: Sequence[str]) -> Any:
    for name in path:
        value = properties_of(value) if isinstance(value, ApiModel) else value
        value = value.get(name) if isinstance(value, dict) else None
    return value
