"""Takes one value from a major's type to another's."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from apivow.runtime.errors import BrokenContract, Invalid
from apivow.runtime.majors.conversion import first_loss, plain
from apivow.runtime.majors.projections import projection
from apivow.runtime.steps import UNCHANGED, Rule
from apivow.runtime.values.codecs import Codec, Encoded
from apivow.runtime.values.defaults import without_defaults
from apivow.runtime.values.spool import with_stand_ins
from apivow.runtime.values.undeclared import restore_deciding, restore_named
from apivow.runtime.values.validators import files_as_text

OWN_VERSION = "for the server's own version of the API"
"""Every refusal of a value that is valid in its caller's major says this, and the fuzzer knows."""


@dataclass(frozen=True)
class Carrier:
    source: Codec
    rule: Rule
    target: Codec
    may_hold_files: bool = False
    may_lose: bool = True
    """Whether the target could take a value for another member of a union, which keeps less."""
    is_exact: bool = False
    """Whether the rule gives just what the target's model would write."""
    is_json_body: bool = False

    @cached_property
    def _project_inward(self) -> Callable[[Any], Any] | None:
        return self._projection(must_filter=self.may_lose)

    @cached_property
    def _project_outward(self) -> Callable[[Any], Any] | None:
        is_whole = self.source.is_whole and self.target.is_whole
        return self._projection(must_filter=not self.is_exact) if is_whole else None

    def _projection(self, *, must_filter: bool) -> Callable[[Any], Any] | None:
        """One that filters takes no union of objects, so it cannot mistake a member."""
        if not self.is_json_body:
            return None
        target = self.target.type if must_filter else None
        has_decimals = self.source.has_decimals or self.target.has_decimals
        return projection(self.source.type, self.rule, target, has_decimals)

    def inward(self, value: Any) -> Any:
        """Raises Invalid, in the source's names, for a value that the target cannot take."""
        if self.source.deciding_names and (taken := self._with_read_only(value)) is not None:
            return taken
        if project := self._project_inward:
            try:
                return self.target.decode_dumped(project(value))
            except Exception:  # noqa: BLE001, S110
                pass  # The long way finds what is wrong, and where.
        json = self._converted(value, self._json(value, self.source))
        try:
            if self.may_hold_files:
                self.target.check(files_as_text(self.target.prepared(json)))
                taken = self.target.build(json)
            else:
                taken = self.target.decode_dumped(json)
        except Invalid as error:
            taken = self._without_defaults(value, error)
        if self.may_lose and (lost := first_loss(json, self._json(taken, self.target))) is not None:
            raise BrokenContract(f"The bridge would lose `{lost}`. Write an adapter.")
        return taken

    def outward(self, value: Any) -> Any:
        """The target's schema judges the result, at the latest when it is written."""
        if (project := self._project_outward) and type(value) is not Encoded:
            try:
                if encoded := self.target.encoded(project(value)):
                    return encoded
            except Exception:  # noqa: BLE001, S110
                pass  # As above.
        try:
            if type(value) is Encoded:
                value, json = self.source.build(value.json), value.json
            elif self.rule is UNCHANGED and not self.is_exact:
                json = self._json(value, self.source)
            elif self.is_exact and self.source.is_whole:
                json = self.source.dump(value)
            else:
                json = self.source.encode(value)
            json = self.rule.apply(value, json)
            return (self.is_exact and self.target.encoded(json)) or self.target.build(json)
        except Invalid as error:
            raise BrokenContract(error.describe("bridged value")) from None

    def _converted(self, value: Any, json: Any) -> Any:
        try:
            json = self.rule.apply(value, json)
        except Invalid as error:
            reason = f"{OWN_VERSION}, {error.reason}"
            raise Invalid(reason, *error.path, keyword=error.keyword) from None
        try:
            return with_stand_ins(json, self.target.outline) if self.may_hold_files else json
        except Invalid as error:
            raise in_source_names(error, self.rule, value) from None

    def _json(self, value: Any, codec: Codec) -> Any:
        if not self.may_hold_files:
            try:
                return codec.dump(value)
            except Invalid:
                pass  # It is not of its declared type, and the target will judge it.
        return plain(value)

    def _without_defaults(self, value: Any, error: Invalid) -> Any:
        """A default that was never sent, or a key that was dropped, may have tipped a condition."""
        json = self._converted(value, without_defaults(value, plain(value)))
        if self.target.is_valid(files_as_text(json)):
            return self.target.build(self._converted(value, plain(value)))
        is_mended = restore_deciding(
            value, sent := plain(value), self.source.is_valid, with_secrets=True
        )
        if is_mended and (taken := self._decided(value, sent)) is not None:
            return taken
        raise in_source_names(error, self.rule, value) from None

    def _with_read_only(self, value: Any) -> Any:
        """None unless it came with a `readOnly` key. Without it, it might be another member."""
        sent, fits = plain(value), self.source.fits_as_written
        if not restore_named(value, sent, self.source.deciding_names):
            return None
        if not fits(sent):
            restore_deciding(value, sent, fits, with_secrets=True)
        return self._decided(value, sent)

    def _decided(self, value: Any, sent: Any) -> Any:
        """The keys that are back in `sent` may only decide. None if one would reach the handler."""
        decode = self.target.built_as_written if self.may_hold_files else self.target.decode
        with suppress(Invalid):
            taken = decode(self._converted(value, sent))
            held, json = plain(taken), self._converted(value, plain(value))
            is_whole = not self.may_lose or first_loss(json, held) is None
            if is_whole and first_loss(without_defaults(taken, held), json) is None:
                return taken
        return None


def in_source_names(error: Invalid, rule: Rule, typed: Any) -> Invalid:
    reason = f"once converted {OWN_VERSION}, {error.reason}"
    return Invalid(reason, *rule.origin(error.path, typed), keyword=error.keyword)
