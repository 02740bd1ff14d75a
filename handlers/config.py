"""The operator's settings, each read from `COMPANION_` and its name in capitals."""

from typing import Self

from pydantic import Field, HttpUrl, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict


class BadSetting(Exception):
    pass


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="COMPANION_", env_ignore_empty=True, frozen=True)

    database_url: SecretStr = SecretStr("sqlite:///companion.db")
    database_timeout: PositiveFloat = 10
    model_url: HttpUrl | None = None
    model: str | None = None
    model_key: SecretStr | None = None
    model_timeout: PositiveFloat = 60
    turns_per_minute: PositiveInt = 60
    turns_per_day: PositiveInt = 2_000
    turns_per_month: PositiveInt = 30_000
    world_events_per_minute: PositiveInt = 12_000
    writes_per_minute: PositiveInt = 6_000
    mcp_modern: bool = Field(default=True, validation_alias="POUCHY_MCP_INBOUND_MODERN")

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            faults = (f"{_variable(str(each['loc'][0]))}: {each['msg']}" for each in error.errors())
            raise BadSetting(". ".join(faults)) from None


def _variable(name: str) -> str:
    """A setting with a variable of its own is reported under that."""
    return name if name.isupper() else f"COMPANION_{name.upper()}"
