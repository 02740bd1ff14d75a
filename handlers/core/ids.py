import secrets
import time
from hashlib import sha256


def new_id(prefix: str) -> str:
    """Sorts by age, and cannot be guessed."""
    return f"{prefix}_{time.time_ns():016x}{secrets.token_hex(10)}"


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()
