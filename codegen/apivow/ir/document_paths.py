"""Where each document is served."""

from apivow.common.path_tree import segment_pattern
from apivow.common.paths import full_path, template_of, variables_of
from apivow.contract.model import Major, Operation
from apivow.contract.validators import Validators


def unclaimed_documents(major: Major) -> dict[str, str]:
    """Those that go beside the major's paths, by path."""
    claims = [operation for operation in major.operations if operation.serves]
    # The documents all tell the same, so to guard one is to guard them all.
    is_guarded = any(operation.needs_credentials for operation in claims)
    if is_guarded or major.is_surface or not major.serves_documents:
        return {}
    files = ["openapi.json", "reference.html", *(["asyncapi.json"] if major.protocol else [])]
    files += ["protocol.proto"] if major.socket and major.socket.protobuf_subprotocol else []
    return {
        f"/{file}": file
        for file in files
        if not any(op.serves == file or _answers(op, file, major) for op in major.operations)
    }


def public_places(major: Major) -> dict[str, str]:
    """The full path of each document that a reader may be sent to."""
    places = {file: path for path, file in unclaimed_documents(major).items()}
    for operation in major.operations:
        if operation.serves and operation.is_public and "{" not in operation.path:
            places[operation.serves] = operation.path
    return {file: full_path(major.prefix, path) for file, path in places.items()}


def _answers(operation: Operation, file: str, major: Major) -> bool:
    """Whether `/file` is a documented request to the operation, which a document must not hide."""
    template = template_of(operation.path)
    if template.count("/") > 1:
        return False
    if not (match := segment_pattern(template).fullmatch(f"/{file}")):
        return False
    values = dict(zip(variables_of(template), match.groups(), strict=True))
    return all(
        Validators(major.schemas).validator(parameter.schema).is_valid(values[parameter.name])
        for parameter in operation.parameters
        if parameter.location == "path"
    )
