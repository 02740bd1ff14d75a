"""From an HTTP request to a handler's typed arguments."""
