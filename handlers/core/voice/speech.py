"""Text to speech and back, on any OpenAI-compatible audio endpoint."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from generated import errors
from handlers.config import Config
from handlers.core.callers import Caller
from handlers.core.http_clients import LazyClient
from handlers.core.metering.billing import one_turn
from handlers.core.metering.limits import Limits
from handlers.core.voice.endpoints import Endpoint, bearer, blaming
from handlers.storage.database import Database

_SPOKEN_TYPES = {"mp3": "audio/mpeg", "opus": "audio/ogg"}
# Providers know a recording's format by the end of its file name.
_SUFFIXES = {
    **{suffix: suffix for suffix in ("aac", "flac", "m4a", "mp3", "mp4", "ogg", "wav", "webm")},
    "mpeg": "mp3",
    "mpga": "mp3",
    "oga": "ogg",
    "opus": "ogg",
    "wave": "wav",
    "vnd.wave": "wav",
}


@dataclass
class _Transcription:
    text: str


@dataclass
class Speech:
    config: Config
    database: Database
    limits: Limits
    client: LazyClient

    async def speak(
        self, caller: Caller, text: str, voice: str | None, audio_format: str, speed: float | None
    ) -> tuple[bytes, str]:
        """The audio, and its media type."""
        endpoint = self._endpoint(caller, "tts_model", *([] if voice else ["tts_voice"]))
        body: dict[str, Any] = {
            "model": self.config.tts_model,
            "input": text,
            "voice": voice or self.config.tts_voice,
            "response_format": audio_format,
        } | ({"speed": speed} if speed else {})
        async with one_turn(self.database, self.limits, caller):
            with blaming("voice") if voice else nullcontext():
                audio, headers = await endpoint.request("POST", "/audio/speech", json=body)
            if not audio or headers.get("Content-Type", "").startswith(
                ("text/", "application/json")
            ):
                raise errors.Unavailable(f"{endpoint.name} gave no audio.")
        return audio, _SPOKEN_TYPES.get(audio_format, f"audio/{audio_format}")

    async def transcribe(
        self, caller: Caller, audio: bytes, media_type: str, name: str, language: str | None
    ) -> str:
        endpoint = self._endpoint(caller, "stt_model")
        if not audio:
            raise errors.InvalidRequest("The recording is empty.", field="file")
        suffix = _suffix(media_type, name)
        fields = {"model": self.config.stt_model} | ({"language": language} if language else {})
        advice = (
            f"It was sent as {suffix.upper()}, and may be damaged or in a format that the provider "
            "does not take. Most take MP3 and WAV."
        )
        files = {"file": (f"audio.{suffix}", audio)}
        async with one_turn(self.database, self.limits, caller):
            with blaming("file", advice):
                answer, _ = await endpoint.request(
                    "POST", "/audio/transcriptions", data=fields, files=files
                )
            return endpoint.parse(answer, _Transcription).text

    def _endpoint(self, caller: Caller, *settings: str) -> Endpoint:
        caller.require_modalities("voice")
        config = self.config
        if unset := config.unset("speech_url", *settings):
            raise errors.Unavailable(f"No speech provider is configured: set {unset}.")
        headers = bearer(config.speech_key)
        return Endpoint(
            "The speech provider", config.speech_url, headers, config.speech_timeout, self.client
        )


def _suffix(media_type: str, name: str) -> str:
    subtype = media_type.partition(";")[0].partition("/")[2].strip().lower().removeprefix("x-")
    if suffix := _SUFFIXES.get(subtype) or _SUFFIXES.get(PurePosixPath(name.lower()).suffix[1:]):
        return suffix
    formats = ", ".join(sorted(set(_SUFFIXES.values())))
    message = f"The recording's media type or file name must give its format: {formats}."
    raise errors.InvalidRequest(message, field="file")
