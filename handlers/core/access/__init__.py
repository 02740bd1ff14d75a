"""Bearer tokens, who may make them, and secrets that work once."""
