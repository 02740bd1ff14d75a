"""Schemas as the types of a programming language.

A shape holds every value that its schema accepts, and usually more: validators do the rest.
"""
