"""Where a variable that spans segments loses URLs to another path."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, product
from typing import NamedTuple
from urllib.parse import quote, unquote

from apivow.common.path_tree import PathTree
from apivow.common.paths import VARIABLE, template_of
from apivow.contract.model import Major, Operation

_MOST_URLS = 2000


class Template(NamedTuple):
    path: str
    multi_segment: tuple[str, ...]

    @property
    def shape(self) -> str:
        """All that the router goes by."""
        path = template_of(self.path)
        return VARIABLE.sub(lambda found: "{+}" if found[1] in self.multi_segment else "{}", path)


def unescaped_variables(operation: Operation, major: Major) -> tuple[str, ...]:
    """Those whose slashes a client may send as they are, since no other path could then match."""
    own = Template(operation.path, operation.multi_segment)
    if not own.multi_segment:
        return ()
    rivals = tuple(Template(other.path, other.multi_segment) for other in major.operations)
    return () if _loses_any_url(own, rivals) else own.multi_segment


@lru_cache(maxsize=256)
def _loses_any_url(own: Template, rivals: tuple[Template, ...]) -> bool:
    return any(any(lost_urls(own, rival)) for rival in rivals)


def lost_urls(
    own: Template, rival: Template, values: Iterable[str] = ()
) -> Iterator[tuple[str, dict[str, str]]]:
    """Some URLs that `own` matches by spanning and `rival` wins, with `own`'s variables in each.

    `values` are tried first, for each variable that spans.
    """
    ours, theirs = _segments_of(own), _segments_of(rival)
    if ours == theirs or _start_apart(ours, theirs) or _start_apart(ours[::-1], theirs[::-1]):
        return
    alone, both = PathTree[Template](), PathTree[Template]()
    for tree, template in ((alone, own), (both, own), (both, rival)):
        tree.add(template_of(template.path), template, template.multi_segment)
    names = VARIABLE.findall(template_of(own.path))
    given = (_filled(own, quote(value)) for value in values)
    for url in chain(given, islice(_shared_urls(own, rival), _MOST_URLS)):
        if not (found := alone.find(url)) or not any("/" in text for text in found[1]):
            continue
        if (winners := both.find(url)) and own not in winners[0]:
            yield url, dict(zip(names, map(unquote, found[1]), strict=True))


@lru_cache(maxsize=8192)
def _segments_of(template: Template) -> tuple[str, ...]:
    return tuple(map(unquote, template.shape.split("/")))


def _start_apart(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """A quick look, which rules out nearly every pair in a large API."""
    for own, other in zip(ours, theirs, strict=False):
        if "{+}" in own or "{+}" in other:
            return False
        if own != other and "{" not in own and "{" not in other:
            return True
    return True


def _filled(template: Template, value: str) -> str:
    spans = template.multi_segment
    return VARIABLE.sub(lambda v: value if v[1] in spans else "1", template_of(template.path))


def _shared_urls(own: Template, rival: Template) -> Iterator[str]:
    """Each path is stretched to one length, and each segment is spelled to fit both."""
    ours, theirs = (template_of(side.path).split("/") for side in (own, rival))
    for length in range(max(len(ours) + 1, len(theirs)), len(ours) + len(theirs) + 1):
        for sides in product(
            _stretched(ours, own.multi_segment, length),
            _stretched(theirs, rival.multi_segment, length),
        ):
            yield from map("/".join, product(*map(_spellings, *sides)))


def _stretched(segments: list[str], spans: Collection[str], length: int) -> Iterator[list[str]]:
    if not segments:
        yield from [] if length else [[]]
        return
    first, *rest = segments
    variable = next((f"{{{name}}}" for name in spans if f"{{{name}}}" in first), None)
    for extra in range(length - len(rest) if variable else min(length, 1)):
        head = first.replace(variable, "/".join([variable] * (extra + 1))) if variable else first
        for tail in _stretched(rest, spans, length - extra - 1):
            yield head.split("/") + tail


def _spellings(own: str, other: str) -> list[str]:
    if "{" not in own or "{" not in other:
        is_clash = "{" not in own + other and unquote(own) != unquote(other)
        return [] if is_clash else [other if "{" in own else own]
    ours, theirs = VARIABLE.sub("1", own), VARIABLE.sub("1", other)
    return list(dict.fromkeys([ours, theirs, VARIABLE.sub(lambda _: theirs, own)]))
