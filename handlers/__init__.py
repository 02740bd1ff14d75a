"""The Companion API. Route handlers are here, a module for each tag; behaviour is in `core`."""
