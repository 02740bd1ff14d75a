"""Functions compiled for one type and its schema, which check and convert a value in one walk.

They are only a shortcut. They refuse nothing, and what they accept the validator and pydantic
would accept too, with an equal result. So they may be narrower than a schema, but never wider.
"""
