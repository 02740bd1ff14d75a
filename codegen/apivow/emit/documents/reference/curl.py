"""An operation's example call, as a curl command."""

import json
from collections.abc import Iterator
from shlex import quote as shell
from typing import Any
from urllib.parse import quote, urlencode

from apivow.common.paths import full_path
from apivow.contract.model import Content, Major, Operation, Parameter
from apivow.contract.schemas import is_file
from apivow.ir.examples import sample
from apivow.ir.shapes.major import main_content, main_response

_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|"}


def curl_command(operation: Operation, major: Major, base_url: str) -> str:
    path, _, selector = operation.path.partition("#")[0].partition("?")
    query: list[tuple[str, str]] = []
    options = list(_credentials(operation, major))
    for parameter in (each for each in operation.parameters if each.required):
        value = sample(major.schemas, "request", parameter.schema, name=parameter.name)
        if parameter.location == "path":
            lead = {"label": ".", "matrix": f";{parameter.name}="}.get(parameter.style, "")
            text = lead + quote(_text(value, parameter), safe=",")
            path = path.replace(f"{{{parameter.name}}}", text)
        elif parameter.location == "header":
            options.append(f"-H {shell(f'{parameter.name}: {_text(value, parameter)}')}")
        elif parameter.location == "cookie":
            options.append(f"-b {shell(f'{parameter.name}={quote(_text(value, parameter))}')}")
        else:
            query += _pairs(value, parameter)
    if content := operation.body and main_content(operation.body.contents):
        options += _body(content, major)
    url = "?".join(filter(None, [path, "&".join(filter(None, [selector, urlencode(query)]))]))
    words = ["curl"]
    if (response := main_response(operation)) and any(each.events for each in response.contents):
        words.append("-N")
    if operation.method != "GET" or content:
        words.append("-I" if operation.method == "HEAD" else f"-X {shell(operation.method)}")
    return " \\\n  ".join(
        [
            " ".join([*words, shell(full_path(base_url, url) if major.prefix else base_url + url)]),
            *options,
        ]
    )


def _credentials(operation: Operation, major: Major) -> Iterator[str]:
    for name in next(filter(None, operation.security), ()):
        if not (scheme := major.schemes.get(name)) or scheme.kind == "unsupported":
            continue
        if scheme.kind == "http" and scheme.key == "basic":
            yield '-u "$USERNAME:$PASSWORD"'
        elif scheme.kind == "http":
            yield f"-H {_then_variable(f'Authorization: {scheme.key.title()} ', 'TOKEN')}"
        else:
            flag = {"header": "-H", "cookie": "-b", "query": "--url-query"}[scheme.location]
            joiner = ": " if scheme.location == "header" else "="
            yield f"{flag} {_then_variable(scheme.key + joiner, 'API_KEY')}"


def _then_variable(text: str, variable: str) -> str:
    is_plain = not set(text) & set('"$`\\!')
    return f'"{text}${variable}"' if is_plain else f'{shell(text)}"${variable}"'


def _body(content: Content, major: Major) -> list[str]:
    value = sample(major.schemas, "request", content.schema)
    fields = value.items() if isinstance(value, dict) else ()
    if content.kind == "multipart":
        properties = major.schemas.properties(content.schema)
        files = {k for k, v in properties.items() if any(map(is_file, major.schemas.parts(*v)))}
        return [
            f"-F {shell(f'{name}=@FILE')}"
            if name in files
            else f"--form-string {shell(f'{name}={_scalar(item)}')}"
            for name, item in fields
        ]
    if content.kind == "form":
        return [f"-d {shell(urlencode([(name, _scalar(item))]))}" for name, item in fields]
    media_type = content.media_type
    if "*" in media_type:
        media_type = "application/json" if content.kind == "json" else "application/octet-stream"
    text = json.dumps(value, indent=2, ensure_ascii=False).replace("\n", "\n  ")
    data = {"json": f"-d {shell(text)}", "text": f"--data-raw {shell(_scalar(value))}"}
    header = f"-H {shell(f'Content-Type: {media_type}')}"
    return [header, data.get(content.kind, "--data-binary @FILE")]


def _pairs(value: Any, parameter: Parameter) -> list[tuple[str, str]]:
    is_spread = parameter.style != "json" and (
        parameter.explode or parameter.location == "querystring"
    )
    if is_spread and isinstance(value, dict):
        is_deep = parameter.style == "deepObject"
        return [(f"{parameter.name}[{k}]" if is_deep else k, _scalar(v)) for k, v in value.items()]
    if is_spread and isinstance(value, list):
        return [(parameter.name, _scalar(item)) for item in value]
    return [(parameter.name, _text(value, parameter))]


def _text(value: Any, parameter: Parameter) -> str:
    if parameter.style == "json":
        return json.dumps(value)
    if isinstance(value, dict):
        joiner = "=" if parameter.explode else ","
        value = [f"{key}{joiner}{_scalar(item)}" for key, item in value.items()]
    items = value if isinstance(value, list) else [value]
    return _SEPARATORS.get(parameter.style, ",").join(map(_scalar, items))


def _scalar(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
