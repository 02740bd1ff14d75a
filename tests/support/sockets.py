"""WebSocket clients. The protobuf one knows only the published `.proto`, compiled by protoc."""

import importlib.util
import json
import subprocess
import sys
from contextlib import contextmanager

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect


class Json:
    write, read = staticmethod(json.dumps), staticmethod(json.loads)

    def __init__(self, subprotocol=None):
        self.subprotocol = subprotocol


class Protobuf:
    """Turns envelopes into the compiled classes and back. `types` are the outbound ones."""

    def __init__(self, subprotocol, proto, folder, types):
        name = subprotocol.replace(".", "_")
        (folder / f"{name}.proto").write_text(proto, "utf-8")
        protoc = [sys.executable, "-m", "grpc_tools.protoc", "--fatal_warnings"]
        subprocess.run([*protoc, "-I.", "--python_out=.", f"{name}.proto"], cwd=folder, check=True)
        spec = importlib.util.spec_from_file_location(name, folder / f"{name}_pb2.py")
        self.classes = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self.classes)
        self.subprotocol = subprotocol
        self._types = {each.replace(".", "_"): each for each in types}

    def write(self, envelope):
        rest = dict(envelope)
        member, message = rest.pop("type").replace(".", "_"), self.classes.Inbound()
        _fill(getattr(message, member), rest.pop("payload", {}))
        _fill(message, rest)
        return message.SerializeToString()

    def read(self, frame):
        message = self.classes.Outbound.FromString(frame)
        member = message.DESCRIPTOR.fields_by_name[message.WhichOneof("payload")]
        envelope = {"type": self._types[member.name], **_plain(message)}
        payload = envelope.pop(member.json_name)
        is_empty = member.message_type and member.message_type.name == "Empty"
        return envelope if is_empty else {"payload": payload, **envelope}


def _fill(message, value):
    message.SetInParent()
    if message.DESCRIPTOR.name == "Json":
        message.text = json.dumps(value)
        return
    if "value" in message.DESCRIPTOR.oneofs_by_name:
        value = {{str: "string", dict: "object", bool: "boolean"}.get(type(value), "number"): value}
    fields = {each.json_name: each for each in message.DESCRIPTOR.fields}
    for key, item in value.items():
        if key not in fields or item in (None, []):
            message.json_fields[key].text = json.dumps(item)
        elif (field := fields[key]).is_repeated and isinstance(item, dict):
            for name, entry in item.items():
                _fill(getattr(message, field.name)[name], entry)
        elif field.is_repeated and field.message_type:
            for each in item:
                _fill(getattr(message, field.name).add(), each)
        elif field.is_repeated:
            getattr(message, field.name).extend(item)
        elif field.message_type:
            _fill(getattr(message, field.name), item)
        else:
            setattr(message, field.name, item)


def _plain(value):
    if not hasattr(value, "DESCRIPTOR"):
        return value
    if value.DESCRIPTOR.name == "Json":
        return json.loads(value.text)
    result = {}
    for field, item in value.ListFields():
        if hasattr(item, "items"):
            entries = {key: _plain(each) for key, each in item.items()}
            result |= entries if field.name == "json_fields" else {field.json_name: entries}
        else:
            result[field.json_name] = list(map(_plain, item)) if field.is_repeated else _plain(item)
    return result.popitem()[1] if "value" in value.DESCRIPTOR.oneofs_by_name else result


class Peer:
    def __init__(self, ws, format_):
        self.ws, self._format, self._sent = ws, format_, 0

    def send(self, type_, payload=None, **envelope):
        """Returns the envelope's id."""
        self._sent += 1
        head = {"v": 1, "id": f"{self.ws.id}-{self._sent}", "ts": 1, "type": type_, **envelope}
        self.ws.send(self._format.write(head if payload is None else head | {"payload": payload}))
        return head["id"]

    def receive(self):
        return self._format.read(self.ws.recv(timeout=30))

    def ask(self, *message, **envelope):
        """The payload of the next message."""
        self.send(*message, **envelope)
        return self.receive().get("payload")

    def rest(self):
        """What comes until the close, and the close code."""
        messages = []
        try:
            while True:
                messages.append(self.receive())
        except ConnectionClosed:
            return messages, self.ws.close_code

    def ending(self):
        """The code of the last error, and the close code."""
        messages, code = self.rest()
        return messages[-1]["payload"].get("code") if messages else None, code


@contextmanager
def connected(client, path, format_=None, token=None, headers=None, **options):
    format_ = format_ or Json()
    headers = {**({"Authorization": f"Bearer {token}"} if token else {}), **(headers or {})}
    with connect(
        f"ws://127.0.0.1:{client.base_url.port}{path}",
        additional_headers=headers,
        subprotocols=format_.subprotocol and [format_.subprotocol],
        proxy=None,
        compression=None,
        close_timeout=1,
        **{"max_queue": None, **options},
    ) as ws:
        yield Peer(ws, format_)
