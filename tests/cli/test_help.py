import subprocess
import sys

from apivow.cli import options
from apivow.cli.reports import FORMATS
from apivow.compat.findings import SEVERITIES

EVERY_HELP = """
import sys
from apivow.cli import main

for arguments in (["--help"], ["--version"], *([name, "--help"] for name in main.commands)):
    main(arguments, standalone_mode=False)
print(*sorted(name for name in sys.modules if name.startswith("apivow.")))
"""


def test_help_imports_only_the_declarations():
    output = subprocess.check_output([sys.executable, "-c", EVERY_HELP], text=True)
    assert output.splitlines()[-1] == "apivow.cli apivow.cli.commands apivow.cli.options"


def test_the_choices_are_those_that_the_commands_know():
    assert (*FORMATS,) == options.FORMATS
    assert (*options.FAILING_SEVERITIES, "ignore") == SEVERITIES
