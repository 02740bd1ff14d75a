"""A page on which to try the protocol. It is served only under `apivow dev`."""
