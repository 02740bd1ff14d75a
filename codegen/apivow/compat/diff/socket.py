"""A client that could use the socket still can, and protobuf's numbers keep their meaning."""

from collections.abc import Iterator

from apivow.compat import rules
from apivow.compat.findings import Finding
from apivow.contract.model import Contract, Major, Socket
from apivow.ir.protobuf import Layout, ProtoField, layout_of


def socket_changes(old: Major, new: Major) -> Iterator[Finding]:
    was, now = old.socket, new.socket
    if now and not was:
        yield Finding(rules.SOCKET_EXTENDED, "socket", "was added", now.node.position)
    if was and not now:
        yield Finding(rules.SOCKET_NARROWED, "socket", "was removed", was.node.position)
    if not (was and now):
        return
    at, after = now.node.position, _promises(now)
    for key, before in _promises(was).items():
        # A client that sent no opening message would now be refused.
        is_new = before is None and key != "opening.type"
        if before != after[key]:
            rule = rules.SOCKET_EXTENDED if is_new else rules.SOCKET_NARROWED
            change = f"changed from {before or 'none'} to {after[key] or 'none'}"
            yield Finding(rule, f"socket.{key}", change, at)
    if now.max_frame_bytes < was.max_frame_bytes:
        change = f"took {was.max_frame_bytes:,} bytes, and now {now.max_frame_bytes:,}"
        yield Finding(rules.SOCKET_NARROWED, "socket.max_frame_bytes", change, at)
    if (old_layout := layout_of(old)) and (new_layout := layout_of(new)):
        yield from _wire_changes(old_layout, new_layout)


def number_changes(old: Contract, new: Contract) -> Iterator[Finding]:
    """Like a registry, the record only grows, even in a draft."""
    for name, major in new.majors.items():
        if not (now := layout_of(major)):
            continue
        for message, numbers in now.unrecorded.items():
            for subject in (f"{message}.{key}" for key in numbers):
                at = now.recorded.at(message)
                yield Finding(rules.NUMBER_MISSING, subject, "has no field number", at, major=name)
        was = layout_of(old.majors[name]) if name in old.majors else None
        for message in was.recorded if was else ():
            kept = now.recorded.child(message)
            for key, number in was.recorded.child(message).items() if was else ():
                if kept.get(key) != number:
                    change = _renumbered(number, kept.get(key))
                    subject = f"{message}.{key}"
                    yield Finding(rules.NUMBER_CHANGED, subject, change, kept.at(key), major=name)


def _renumbered(was: int, now: int | None) -> str:
    return f"had the number {was}, and now has {now or 'none'}"


def _promises(socket: Socket) -> dict[str, str | None]:
    return {
        "path": socket.path,
        "opening.type": socket.opening.type if socket.opening else None,
        "opening.token_field": socket.token_field,
        "error.type": socket.error.type if socket.error else None,
        "error.reply_field": socket.reply_field,
        "subprotocols.json": socket.json_subprotocol,
        "subprotocols.protobuf": socket.protobuf_subprotocol,
    }


def _wire_changes(old: Layout, new: Layout) -> Iterator[Finding]:
    """Messages are paired by where they stand, since a renamed schema is numbered afresh."""
    pending = [("Inbound", "Inbound"), ("Outbound", "Outbound")]
    seen = set(pending)
    while pending:
        old_name, name = pending.pop()
        fields = new.messages[name].fields
        for was in old.messages[old_name].fields:
            subject, at = f"{name}.{was.key}", new.recorded.child(name).at(was.key)
            now = next((field for field in fields if field.key == was.key), None)
            same_number = next((field for field in fields if field.number == was.number), None)
            if now is not same_number:
                change = _renumbered(was.number, now.number if now else None)
                yield Finding(rules.NUMBER_CHANGED, subject, change, at)
            if not now:
                continue
            is_emptiness_lost = was.is_required and not now.is_required
            if _form(was, old) != _form(now, new) or is_emptiness_lost:
                change = f"changed from `{_spelled(was)}` to `{_spelled(now)}`"
                yield Finding(rules.PROTOBUF_TYPE_CHANGED, subject, change, at)
            elif was.type in old.messages and (was.type, now.type) not in seen:
                seen.add((was.type, now.type))
                pending.append((was.type, now.type))


def _form(field: ProtoField, layout: Layout) -> tuple[str, str | bool]:
    message = layout.messages.get(field.type)
    return field.label, message.is_choice if message else field.type


def _spelled(field: ProtoField) -> str:
    return f"{'required ' * field.is_required}{field.label} {field.type}"
