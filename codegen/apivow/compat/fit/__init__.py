from apivow.compat.fit.operations import misfits

__all__ = ["misfits"]
