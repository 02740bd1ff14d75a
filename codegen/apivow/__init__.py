"""Spec-driven APIs. Applications import `apivow.runtime`; the rest is the command line's."""
