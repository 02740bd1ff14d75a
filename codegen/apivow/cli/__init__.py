"""The command line: arguments, output and exit codes. The rules live elsewhere."""

from apivow.cli.commands import main

__all__ = ["main"]
