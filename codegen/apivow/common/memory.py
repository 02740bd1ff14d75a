import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_paused() -> Iterator[None]:
    """What is made here lives as long as the process, so no collection need ever look at it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def young_collections_only() -> Iterator[None]:
    """What outlives one collection here is needed until the end, and may be collected after it."""
    before = gc.get_threshold()
    gc.set_threshold(10_000, 2**30)
    try:
        yield
    finally:
        gc.set_threshold(*before)
