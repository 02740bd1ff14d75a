"""The files that a new project starts with. Its owner edits them from then on."""

from apivow.emit.templating import render_folder


def starter_files(
    name: str, wheel: str, adopted_prefix: str | None, error_body: str
) -> dict[str, str]:
    """With no adopted document, the project gets a small working API."""
    is_adopted = adopted_prefix is not None
    values = {
        "name": name,
        "wheel": wheel,
        "status": "stable" if is_adopted else "draft",
        "prefix": adopted_prefix if is_adopted else "/api/v1",
        "error_body": error_body,
        "aliases": [] if is_adopted else ["/api"],
    }
    own = "starter/adopted" if is_adopted else "starter/example"
    return render_folder("starter/common", **values) | render_folder(own, **values)
