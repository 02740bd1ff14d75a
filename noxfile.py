"""`uv run nox` runs the quick checks. Name a slow one with `-s`."""

import os
import sys

import nox

# `uv run` has already made the environment.
nox.options.default_venv_backend = "none"

# From Debian's postgresql: runs a command beside a private cluster on loopback, then drops it.
WITH_POSTGRES = ("pg_virtualenv", "-t")


@nox.session
def lint(session: nox.Session) -> None:
    """Style, types, the direction of imports, and that generated/ is current."""
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports", "--no-cache")
    session.run("apivow", "generate", "--check")


@nox.session
def tests(session: nox.Session) -> None:
    """The tests that need nothing outside this repository."""
    quick = "not packaging and not outside_tools and not conformance and not stress and not fuzzing"
    session.run("pytest", "-q", "-rfEs", "-n", "auto", "-m", quick, *session.posargs)


@nox.session(default=False)
def outside_tools(session: nox.Session) -> None:
    """Pages in Chromium, and the published documents in other makers' tools. Needs Node."""
    session.run("npm", "install", "--no-package-lock", "--prefix", "tests/documents")
    session.run("npm", "install", "--no-package-lock", "--prefix", "tests/agui")
    session.run("pytest", "-q", "-m", "outside_tools", *session.posargs)


@nox.session(default=False)
def fuzz(session: nox.Session) -> None:
    """schemathesis against the test projects, and the Companion: `nox -s fuzz -- [options]`."""
    session.run("pytest", "-q", "-n", "auto", "-m", "fuzzing", "tests/majors")
    fuzzer = ["apivow", "fuzz", *session.posargs]
    session.run(*fuzzer)
    session.run(*WITH_POSTGRES, *fuzzer, env={"FUZZ_DATABASE_URL": "postgresql://"})


@nox.session(default=False)
def postgres(session: nox.Session) -> None:
    """The Companion's behaviour tests, on PostgreSQL."""
    quick = "not stress and not outside_tools"
    tests = ["pytest", "-q", "-n", "auto", "-m", quick, "tests/companion", "--postgres"]
    session.run(*WITH_POSTGRES, *tests, *session.posargs)


@nox.session(default=False)
def stress(session: nox.Session) -> None:
    """The Companion under kill -9 and under many streams, on both databases."""
    tests = ["pytest", "-q", "-s", "-m", "stress", "tests/companion", *session.posargs]
    session.run(*tests)
    session.run(*WITH_POSTGRES, *tests, "--postgres")


@nox.session(default=False, venv_backend="venv", reuse_venv=True)
def real_model(session: nox.Session) -> None:
    """One turn of the Companion against a small real model. It downloads PyTorch and the model."""
    session.install("torch==2.13.0", "transformers[serving]>=5.27,<6")
    tests = [sys.executable, "-m", "pytest", "-q", "-s", "tests/companion/test_real_model.py"]
    session.run(*tests, env={"TRANSFORMERS_PROGRAM": f"{session.bin}/transformers"}, external=True)


@nox.session(default=False)
def conformance(session: nox.Session) -> None:
    """The official MCP suite. It needs Node 22, which micromamba fetches."""
    node = session.cache_dir.resolve() / "node22"
    if not node.exists():
        session.run("micromamba", "create", "-qy", "-p", node, "-c", "conda-forge", "nodejs=22")
    env = {"PATH": f"{node / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    session.run("npm", "install", "--no-package-lock", "--prefix", "tests/mcp", env=env)
    session.run("pytest", "-q", "-m", "conformance", "tests/mcp", *session.posargs, env=env)


@nox.session(default=False)
def packaging(session: nox.Session) -> None:
    """Installs a built wheel, the last commit and each SDK outside the checkout."""
    session.run("pytest", "-q", "-m", "packaging")


@nox.session(default=False)
def corpus(session: nox.Session) -> None:
    """Real documents and outside test suites: `nox -s corpus -- FOLDER [pytest options]`."""
    if not session.posargs:
        session.error("Name the corpus folder: nox -s corpus -- FOLDER")
    folder, *options = session.posargs
    session.run("pytest", "-q", "-n", "auto", "tests/corpus", f"--corpus={folder}", *options)


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """apivow beside its peers: `nox -s bench -- [CORPUS [suite ...]]`. See docs/figures.md."""
    arguments = session.posargs or ["../shared/corpus"]
    session.run("npm", "install", "--no-package-lock", "--prefix", "tests/bench")
    session.run(
        *WITH_POSTGRES, "uv", "run", "--group=bench", "python", "-m", "tests.bench", *arguments
    )
