"""From a handler's result to an HTTP response."""
