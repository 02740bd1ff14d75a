"""A project's folder on disk. It is touched last, once all that goes into it is known."""
