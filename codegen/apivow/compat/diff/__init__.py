"""Compares two states of a contract, part by part, and gives each change its rule."""
