"""apivow beside its peers, in one run: `nox -s bench -- CORPUS [suite ...]`."""

import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

# Each is a module here whose `rows(corpus, scratch)` yields what it measures.
SUITES = (
    "serving",
    "generating",
    "starting",
    "diffing",
    "companion",
)


def main(corpus, *suites):
    print("| Work | apivow | Against | Ratio | Target | |\n|---|---|---|---|---|---|")
    for suite in suites or SUITES:
        with TemporaryDirectory() as scratch:
            module = import_module(f"tests.bench.{suite}")
            for row in module.rows(Path(corpus).resolve(), Path(scratch)):
                print(row, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
