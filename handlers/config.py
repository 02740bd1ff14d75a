"""The operator's settings, each read from `COMPANION_` and its name in capitals."""

import json
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    HttpUrl,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


class BadSetting(Exception):
    pass


def _origin(text: str) -> str:
    """As a browser writes it. Passkeys need HTTPS or localhost, and a name, not an address."""
    url = HttpUrl(text)
    host = url.host or ""
    if url.path != "/" or url.query or url.fragment or url.username or url.password:
        raise ValueError("it must be an origin alone, such as https://companion.example")
    if host.startswith("[") or host.replace(".", "").isdigit():
        raise ValueError("it must have a host name, since passkeys cannot use an IP address")
    if url.scheme != "https" and host != "localhost":
        raise ValueError("it must be https, except on localhost")
    return str(url).rstrip("/")


class SkillServer(BaseModel, extra="forbid"):
    """An MCP server, at a URL or started by a command."""

    url: HttpUrl | None = None
    headers: dict[str, SecretStr] = {}
    command: str | None = None
    args: list[str] = []
    env: dict[str, SecretStr] = {}

    @model_validator(mode="after")
    def _is_reached_one_way(self) -> Self:
        if (self.url is None) == (self.command is None):
            raise ValueError("a server has either a `url` or a `command`")
        return self


def _parsed(value: object) -> object:
    return json.loads(value) if isinstance(value, str) else value


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="COMPANION_", env_ignore_empty=True, frozen=True)

    database_url: SecretStr = SecretStr("sqlite:///companion.db")
    database_timeout: PositiveFloat = 10
    model_url: HttpUrl | None = None
    model: str | None = None
    model_key: SecretStr | None = None
    model_timeout: PositiveFloat = 60
    model_starts_thinking: bool | None = None
    elevenlabs_url: HttpUrl | None = None
    elevenlabs_key: SecretStr | None = None
    elevenlabs_agent: str | None = None
    elevenlabs_monitor: bool = False
    realtime_url: HttpUrl | None = None
    realtime_key: SecretStr | None = None
    realtime_model: str | None = None
    realtime_voice: str | None = None
    call_timeout: PositiveFloat = 10
    speech_url: HttpUrl | None = None
    speech_key: SecretStr | None = None
    speech_timeout: PositiveFloat = 120
    tts_model: str | None = None
    tts_voice: str | None = None
    stt_model: str | None = None
    gateway_openai_url: HttpUrl | None = None
    gateway_openai_key: SecretStr | None = None
    gateway_anthropic_url: HttpUrl | None = None
    gateway_anthropic_key: SecretStr | None = None
    gateway_gemini_url: HttpUrl | None = None
    gateway_gemini_key: SecretStr | None = None
    gateway_timeout: PositiveFloat = 600
    turns_per_minute: PositiveInt = 60
    turns_per_day: PositiveInt = 2_000
    turns_per_month: PositiveInt = 30_000
    world_events_per_minute: PositiveInt = 12_000
    writes_per_minute: PositiveInt = 6_000
    payments_per_day: PositiveInt = 1_000
    registrations_per_minute: PositiveInt = 120
    sign_ins_per_minute: PositiveInt = 600
    wrong_secrets_per_minute: PositiveInt = 20
    public_url: Annotated[str, AfterValidator(_origin)] | None = None
    skills: Annotated[dict[str, SkillServer], NoDecode, BeforeValidator(_parsed)] = {}
    mcp_modern: bool = Field(default=True, validation_alias="POUCHY_MCP_INBOUND_MODERN")

    @property
    def gateways(self) -> dict[str, tuple[HttpUrl, SecretStr | None]]:
        """The URL and the key of each upstream that the model gateway has, by provider."""
        openai = self.gateway_openai_url, self.gateway_openai_key
        if self.gateway_openai_url in (None, self.model_url):
            openai = self.model_url, self.gateway_openai_key or self.model_key
        upstreams = {
            "openai": openai,
            "anthropic": (self.gateway_anthropic_url, self.gateway_anthropic_key),
            "gemini": (self.gateway_gemini_url, self.gateway_gemini_key),
        }
        return {provider: (url, key) for provider, (url, key) in upstreams.items() if url}

    def unset(self, *names: str) -> str:
        """Those that have no value, as the operator writes them."""
        return " and ".join(
            f"COMPANION_{name.upper()}" for name in names if not getattr(self, name)
        )

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            faults = (
                f"{_variable(str(fault['loc'][0]))}: {fault['msg']}" for fault in error.errors()
            )
            raise BadSetting(". ".join(faults)) from None


def _variable(name: str) -> str:
    """A setting with a variable of its own is reported under that."""
    return name if name.isupper() else f"COMPANION_{name.upper()}"
