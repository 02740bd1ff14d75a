"""Finds a JSON value that some schemas accept and others refuse, or proves that there is none."""
