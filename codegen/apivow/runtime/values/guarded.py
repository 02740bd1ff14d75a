"""Open models in which a further key could be taken for a field."""

from collections.abc import Container, Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import SerializationInfo, SerializerFunctionWrapHandler, model_serializer

from apivow.runtime.values.models import ApiModel, discreet_repr_args
from apivow.runtime.values.scalars import Wire


class GuardedModel(ApiModel, extra="allow"):
    """A further key that is spelled like a field's Python name has passed no check.

    It is in `model_extra`, and goes back on the wire. Nothing else shows it.
    """

    __renamed__: ClassVar[tuple[str, ...]] = ()
    """The Python names that differ from their fields' wire names."""

    def model_post_init(self, context: Any, /) -> None:
        for name in self._shadows() if self.__pydantic_extra__ else ():
            field = type(self).model_fields.get(name)
            if field is None or vars(self).get(name) == field.default:
                self.model_fields_set.discard(name)

    def _shadows(self) -> set[str]:
        keys = (self.__pydantic_extra__ or {}).keys()
        return (keys & self.__renamed__) | (keys & self.__withheld__)

    def _further(self, hidden: Container[str]) -> dict[str, Any]:
        return {k: item for k, item in (self.__pydantic_extra__ or {}).items() if k not in hidden}

    def __iter__(self) -> Any:
        yield from vars(self).items()
        yield from self._further(self._shadows()).items()

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        return discreet_repr_args(self, self._further(self._shadows()))

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name in self.__withheld__:
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            return super().__getattr__(name)

    @model_serializer(mode="wrap")
    def _dump(self, dump: SerializerFunctionWrapHandler, info: SerializationInfo[Any]):  # type: ignore[no-untyped-def]
        if not isinstance(self, GuardedModel) or not self.__pydantic_extra__:
            return dump(self)
        hidden = self.__withheld__ if isinstance(info.context, Wire) else self._shadows()
        if self.__pydantic_extra__.keys().isdisjoint(hidden):
            return dump(self)
        shown = self.model_copy()
        object.__setattr__(shown, "__pydantic_extra__", self._further(hidden))
        return dump(shown)
