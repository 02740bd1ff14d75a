"""Instant UI: the model draws a view, and the user acts on it."""
