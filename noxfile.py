"""`uv run nox` runs the quick checks. Name a slow one with `-s`."""

import os
import sys
from pathlib import Path

import nox

# `uv run` has already made the environment.
nox.options.default_venv_backend = "none"

# From Debian's postgresql: runs a command beside a private cluster on loopback, then drops it.
WITH_POSTGRES = ("pg_virtualenv", "-t")
PYTEST = ("pytest", "-q", "-rfEs")
# By file, so that a module's generated project or server is made once.
PARALLEL = (*PYTEST, "-n", "auto", "--dist=loadfile")
SUITES = [
    nox.param(["tests", "--ignore=tests/companion"], id="framework"),
    nox.param(["tests/companion", "generated"], id="companion"),
]

_SETTINGS = nox.project.load_toml(Path(__file__).with_name("pyproject.toml"))
MARKERS = [line.partition(":")[0] for line in _SETTINGS["tool"]["pytest"]["ini_options"]["markers"]]


def only(*markers: str) -> tuple[str, str]:
    """pytest's option for the tests that have no marker beyond these."""
    return "-m", " and ".join(f"not {marker}" for marker in MARKERS if marker not in markers)


@nox.session(tags=["ci"])
def lint(session: nox.Session) -> None:
    """Style, the direction of imports, that each is declared, and that generated/ is current."""
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports", "--no-cache")
    session.run("deptry", "codegen")
    companion = ("handlers", "generated", "--non-dev-dependency-groups=companion")
    session.run("deptry", *companion, "--ignore=DEP002")
    with session.chdir("generated/sdk/v1/python"):  # With the copy of sdk/python/.
        session.run("deptry", "companion_client", "--known-first-party=companion_client")
    session.run("apivow", "generate", "--check")


@nox.session(tags=["ci"])
@nox.parametrize("suite", SUITES)
def tests(session: nox.Session, suite: list[str]) -> None:
    """The quick tests, which need nothing outside this repository."""
    session.run(*PARALLEL, *only(), *suite, *session.posargs)


@nox.session(default=False, tags=["ci"])
def types(session: nox.Session) -> None:
    """Strict mypy, on the framework, the Companion and the generated code."""
    session.run("mypy")


@nox.session(default=False, tags=["ci"])
@nox.parametrize("suite", SUITES)
def slow(session: nox.Session, suite: list[str]) -> None:
    """The tests that run type checkers, npm or several processes, or that wait. Needs Node."""
    option, others = only("slow")
    session.run(*PARALLEL, option, f"slow and {others}", *suite, *session.posargs)


@nox.session(default=False, tags=["ci"])
def outside_tools(session: nox.Session) -> None:
    """Pages in Chromium, and the published documents in other makers' tools. Needs Node."""
    session.run("npm", "install", "--no-package-lock", "--prefix", "tests/documents")
    session.run("npm", "install", "--no-package-lock", "--prefix", "tests/companion/agui")
    session.run(*PARALLEL, "-m", "outside_tools", *session.posargs)


@nox.session(default=False, tags=["ci"])
def fuzz(session: nox.Session) -> None:
    """schemathesis against the test projects, and the Companion: `nox -s fuzz -- [options]`."""
    session.run(*PYTEST, "-n", "auto", "-m", "fuzzing")
    fuzzer = ["apivow", "fuzz", *session.posargs]
    session.run(*fuzzer)
    session.run(*WITH_POSTGRES, *fuzzer, env={"FUZZ_DATABASE_URL": "postgresql://"})


@nox.session(default=False, tags=["ci"])
def postgres(session: nox.Session) -> None:
    """The Companion's behaviour tests, on PostgreSQL."""
    tests = [*PARALLEL, *only("slow"), "tests/companion", "--postgres"]
    session.run(*WITH_POSTGRES, *tests, *session.posargs)


@nox.session(default=False, tags=["ci"])
def stress(session: nox.Session) -> None:
    """The Companion under kill -9 and under many streams, on both databases."""
    tests = [*PYTEST, "-s", "-m", "stress", *session.posargs]
    session.run(*tests)
    session.run(*WITH_POSTGRES, *tests, "tests/companion", "--postgres")


@nox.session(default=False, venv_backend="venv", reuse_venv=True)
def real_model(session: nox.Session) -> None:
    """A tool call against a small real model. It downloads 900 MB, llama.cpp by micromamba."""
    folder, cache = "tests/companion/real_model", session.cache_dir.resolve()
    llama, model = cache / "llama.cpp", cache / "smollm2.gguf"
    if not llama.exists():
        create = ("micromamba", "create", "-qy", "-p", llama, "-c", "conda-forge")
        session.run(*create, "llama.cpp=*=cpu*", external=True)
    if not model.exists():
        session.install("gguf", "huggingface-hub", "ml-dtypes", "safetensors")
        session.run("python", f"{folder}/to_gguf.py", "HuggingFaceTB/SmolLM2-360M-Instruct", model)
    env = {"LLAMA_SERVER": str(llama / "bin/llama-server"), "GGUF_FILE": str(model)}
    session.run(sys.executable, "-m", *PYTEST, folder, *session.posargs, env=env, external=True)


@nox.session(default=False, tags=["ci"])
def conformance(session: nox.Session) -> None:
    """The official MCP suite. It needs Node 22, which micromamba fetches."""
    node = session.cache_dir.resolve() / "node22"
    if not node.exists():
        session.run("micromamba", "create", "-qy", "-p", node, "-c", "conda-forge", "nodejs=22")
    env = {"PATH": f"{node / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    session.run("npm", "install", "--no-package-lock", "--prefix", "tests/mcp", env=env)
    session.run(*PYTEST, "-m", "conformance", *session.posargs, env=env)


@nox.session(default=False, tags=["ci"])
def packaging(session: nox.Session) -> None:
    """Installs a built wheel, the last commit and each SDK outside the checkout."""
    session.run(*PYTEST, "-n", "auto", "-m", "packaging", *session.posargs)


@nox.session(default=False, tags=["ci"])
def released(session: nox.Session) -> None:
    """The last release's projects, SDKs, databases and spec, against today's code. Needs Node."""
    session.run(*PARALLEL, "-m", "released", *session.posargs)
    databases = ("tests/companion/released/test_databases.py", "--postgres")
    session.run(*WITH_POSTGRES, *PYTEST, *databases, *session.posargs)


@nox.session(default=False)
def corpus(session: nox.Session) -> None:
    """Real documents and outside test suites: `nox -s corpus -- FOLDER [pytest options]`."""
    if not session.posargs:
        session.error("Name the corpus folder: nox -s corpus -- FOLDER")
    folder, *options = session.posargs
    session.run(*PYTEST, "-n", "auto", "tests/corpus", f"--corpus={folder}", *options)


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """apivow beside its peers: `nox -s bench -- [CORPUS [suite ...]]`. See docs/figures.md."""
    arguments = session.posargs or ["../shared/corpus"]
    session.run("npm", "install", "--no-package-lock", "--prefix", "tests/bench")
    session.run(
        *WITH_POSTGRES, "uv", "run", "--group=bench", "python", "-m", "tests.bench", *arguments
    )
