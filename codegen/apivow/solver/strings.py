"""A short, plain string of a given length, pattern and format."""

import sys
from collections.abc import Iterator
from itertools import product

import jsonschema_rs
from jsonschema_rs.canonical import Satisfiability

from apivow.common.formats import FORMATS
from apivow.solver.logic import IMPOSSIBLE, UNKNOWN, Facts, Found, Outcome, Text
from apivow.solver.oversized import LongString
from apivow.solver.patterns import find_match

MAX_LENGTH = 1 << 21

# A `*` is stretched to reach a length.
_HOSTS = ("*.example.com", "a.b", "a")
_URIS = ("https://example.com/*", "http://example.com/*", "urn:*", "a:")
_EMAILS = ("*@example.com", "a@b.c", "A.1+b@example.org")
_SAMPLES = {
    "date": ("2030-01-01", "1999-12-31"),
    "date-time": ("2030-01-01T00:00:00Z", "1999-12-31T23:59:59.#+01:00"),
    "time": ("00:00:00Z", "23:59:59.#+01:00", "00:00:00"),
    "duration": ("P#D", "PT#S", "-PT0.#S"),
    "email": _EMAILS,
    "idn-email": (*_EMAILS, "é@example.com"),
    "hostname": _HOSTS,
    "idn-hostname": (*_HOSTS, "é.example.com"),
    "ipv4": ("192.0.2.#", "203.113.113.113", "1.1.1.1"),
    "ipv6": ("2001:db8::#", "::", "2001:0db8:0000:0000:0000:0000:0000:0001"),
    "uri": _URIS,
    "iri": (*_URIS, "https://example.com/é"),
    "json-pointer": ("/*",),
    "relative-json-pointer": ("0/*", "0"),
}
_PLAIN = ("*", "#", "A*", "Aa1!*", "* a", "é*", "(\\ {*", "")
_LENGTHS = (0, 8, 12, 20)
_FORMAT_PATTERNS = {"uuid": "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"}
"""Formats that a pattern says exactly."""
_WIDER_FORMATS = {
    "uri": ("uri-reference", "iri", "iri-reference"),
    "uri-reference": ("iri-reference",),
    "iri": ("iri-reference",),
}
"""`idn-hostname` and `idn-email` are not wider: they refuse some ASCII, as `xn--xn--bcher-kva`."""


def find_string(facts: Facts) -> Outcome:
    least, most = facts.sizes()
    wanted, barred = facts.of(Text)
    if least > most or _implied(wanted) & set(barred):
        return IMPOSSIBLE
    if MAX_LENGTH < least <= sys.maxsize and not (wanted or barred):
        return Found(LongString(least))
    excluded = {text for text in facts.excluded() if isinstance(text, str)}

    def fits(text: str) -> bool:
        if text in excluded or not least <= len(text) <= most:
            return False
        return all(t.accepts(text) for t in wanted) and not any(t.accepts(text) for t in barred)

    for text in _samples(wanted, least, len(excluded)) if least <= MAX_LENGTH else ():
        if fits(text):
            return Found(text)
    unmatched = _patterns(barred)
    if excluded:
        spelled = ("".join(f"\\U{ord(char):08x}" for char in text) for text in sorted(excluded))
        unmatched.append(f"^(?:{'|'.join(spelled)})$")
    outcome = find_match(tuple(_patterns(wanted)), tuple(unmatched), least, most)
    if outcome is IMPOSSIBLE or (isinstance(outcome, Found) and fits(outcome.value)):
        return outcome
    return IMPOSSIBLE if _formats_rule_out(wanted, least, most) else UNKNOWN


def _implied(texts: list[Text]) -> set[Text]:
    formats = (text.rule for text in texts if text.keyword == "format")
    return {*texts, *(Text("format", w) for name in formats for w in _WIDER_FORMATS.get(name, ()))}


def _samples(wanted: list[Text], least: int, taken: int) -> Iterator[str]:
    formats = [text.rule for text in wanted if text.keyword == "format"]
    samples = [*(sample for name in formats for sample in _SAMPLES.get(name, ())), *_PLAIN]
    for length, sample in product(sorted({max(least, size) for size in _LENGTHS}), samples):
        stretch = max(length - len(sample) + 1, 1)
        yield sample.replace("*", "a" * stretch).replace("#", "1" * stretch)
    for number in range(2, taken + 2):
        stretch = max(least - len(samples[0]) + 1, 2)
        yield samples[0].replace("*", str(number).rjust(stretch, "a")).replace("#", str(number))


def _patterns(texts: list[Text]) -> list[str]:
    rules = (t.rule if t.keyword == "pattern" else _FORMAT_PATTERNS.get(t.rule) for t in texts)
    return [rule for rule in rules if rule is not None]


def _formats_rule_out(wanted: list[Text], least: int, most: float) -> bool:
    """The validator knows how long the text of each format can be."""
    known = (text for text in wanted if text.keyword != "format" or text.rule not in FORMATS)
    rules = [{"type": "string"}, {"minLength": least}, *({t.keyword: t.rule} for t in known)]
    if isinstance(most, int):
        rules.append({"maxLength": most})
    canonical = jsonschema_rs.canonicalize({"allOf": rules}, validate_formats=True, offline=True)
    return canonical.satisfiability() == Satisfiability.NO
