"""Each major with its handlers, and the way from one major's types to another's."""
