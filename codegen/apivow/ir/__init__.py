"""What follows from a contract in every language: types, error bodies, examples and SDK plans."""
