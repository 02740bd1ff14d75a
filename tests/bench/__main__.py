"""apivow beside its peers, in one run: `nox -s bench -- CORPUS [suite ...]`."""

import sys
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

# Each is a module here whose `rows(corpus, scratch)` yields what it measures.
SUITES = (
    "serving",
    "schemas",
    "values",
    "converting",
    "interfaces",
    "generating",
    "starting",
    "diffing",
    "sdks",
    "typescript_sdks",
    "companion",
    "gateway",
)


def main(corpus, *suites):
    print("| Work | apivow | Against | Ratio | Target | |\n|---|---|---|---|---|---|", flush=True)
    for suite in suites or SUITES:
        # A process each, since suites import different packages that are all called `generated`.
        process = get_context("fork").Process(target=run, args=(suite, Path(corpus).resolve()))
        process.start()
        process.join()
        if process.exitcode:
            raise SystemExit(f"The {suite} suite failed.")


def run(suite, corpus):
    with TemporaryDirectory() as scratch:
        for row in import_module(f"tests.bench.{suite}").rows(corpus, Path(scratch)):
            print(row, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
