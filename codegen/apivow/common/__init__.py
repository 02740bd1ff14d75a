"""Rules that the generator, the runtime and the Python SDK share."""
