import json
from pathlib import Path
from typing import Any

from generated.v1 import models
from handlers.core.turns.messages import Input, UiAction
from handlers.storage.documents import View


def tree_schema() -> dict[str, Any]:
    """`UiTree` as it is published, with each `$ref` replaced by what it names."""
    document = json.loads(Path(models.__file__).with_name("openapi.json").read_bytes())
    schemas = document["components"]["schemas"]

    def inlined(value: Any) -> Any:
        if isinstance(value, list):
            return [*map(inlined, value)]
        if not isinstance(value, dict):
            return value
        named = inlined(schemas[value["$ref"].rpartition("/")[2]]) if "$ref" in value else {}
        return named | {key: inlined(part) for key, part in value.items() if key != "$ref"}

    return dict(inlined(schemas[models.UiTree.__name__]))


def view(drawn: View) -> models.UiView:
    tree = models.UiTree.model_validate(drawn.tree)
    return models.UiView(id=drawn.id, tree=tree, reply_to=drawn.reply_to)


def acted(body: models.UiAction, fallback_id: str | None = None) -> Input:
    action = UiAction(body.view, body.action, body.values or {})
    return Input("", body.id or fallback_id, action=action)
