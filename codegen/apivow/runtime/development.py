"""Whether `apivow dev` started this process."""

import os

URL_VARIABLE = "APIVOW_DEV_URL"


def development_url() -> str | None:
    """Where `apivow dev` serves the app, such as `http://127.0.0.1:8000`. Otherwise None."""
    return os.environ.get(URL_VARIABLE) or None
