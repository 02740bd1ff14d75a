from __future__ import annotations

import shlex
import textwrap
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from apivow.cli.output import counted, printable, progress
from apivow.contract.diagnostics import CannotRun, suggest
from apivow.contract.model import Contract, Major
from apivow.load import load_project
from apivow.load.files import Folder

if TYPE_CHECKING:
    from apivow.testing.app_under_test import AppUnderTest
    from apivow.testing.outcome import Outcome, Plan


def fuzz(
    seed: int,
    examples: int,
    seconds: int | None,
    majors: tuple[str, ...],
    prefixes: tuple[str, ...],
    operations: tuple[str, ...],
    url: str | None,
) -> None:
    # Late, so that `--help` works without apivow[test].
    from apivow.testing.app_under_test import running
    from apivow.testing.outcome import Plan

    contract = load_project(Folder(Path())).contract
    targets = _targets(contract, majors, prefixes, operations)
    plan = Plan(seed=seed, examples=examples, seconds=seconds, operations=operations, origin=url)
    faults = 0
    try:
        with running(Path.cwd(), contract) as target:
            if not url:
                _refuse_real_data(target, operations)
            for major, prefix, subject, run in _steps(targets):
                with progress(f"Fuzzing {subject}"):
                    outcome = run(target, major, prefix, plan)
                if outcome.statuses or outcome.faults:
                    _show(subject, outcome, _command(major, prefix, plan))
                faults += len(outcome.faults)
    except (CannotRun, OSError):
        raise
    except Exception as error:
        traceback.print_exc()
        raise CannotRun(f"The app could not be fuzzed: {error}") from error
    click.echo(f"{counted(faults, 'fault')}.")
    raise SystemExit(1 if faults else 0)


def _refuse_real_data(target: AppUnderTest, operations: tuple[str, ...]) -> None:
    from apivow.testing.fixture import FIXTURE_FILE
    from apivow.testing.handlers import unsafe_calls

    for name in unsafe_calls(target):
        if not operations or name in operations:
            raise CannotRun(
                f"Fuzzing `{name}` could change or delete the data of handlers.app. Write "
                f"{FIXTURE_FILE}, with a context manager called `fixture` that yields an "
                "apivow.testing.Fixture of an app whose data can be thrown away."
            )


def _steps(
    targets: list[tuple[Major, str]],
) -> Iterator[tuple[Major, str, str, Callable[[AppUnderTest, Major, str, Plan], Outcome]]]:
    from apivow.testing.across_majors import fuzz_across_majors
    from apivow.testing.fuzzing import fuzz_prefix
    from apivow.testing.socket_fuzzing import fuzz_socket

    # First, so that a write which spoils later reads is the one that is blamed.
    for major, prefix in targets:
        if prefix == major.prefix:
            yield major, prefix, f"{major.name}, read through other majors", fuzz_across_majors
    for major, prefix in targets:
        yield major, prefix, f"{major.name} at {prefix or '/'}", fuzz_prefix
        if major.socket:
            yield major, prefix, f"{major.name} at {prefix}{major.socket.path}", fuzz_socket


def _targets(
    contract: Contract,
    majors: tuple[str, ...],
    prefixes: tuple[str, ...],
    operations: tuple[str, ...],
) -> list[tuple[Major, str]]:
    _require_known("major", majors, set(contract.majors))
    chosen = [major for major in contract.majors.values() if major.name in (majors or [major.name])]
    targets = [
        (major, prefix)
        for major in chosen
        if major.status != "retired"
        for prefix in major.prefixes
    ]
    _require_known("prefix", prefixes, {prefix or "/" for _, prefix in targets})
    targets = [target for target in targets if not prefixes or (target[1] or "/") in prefixes]
    names = {operation.id for major, _ in targets for operation in major.operations}
    names |= {name for m, _ in targets if m.socket and m.protocol for name in m.protocol.inbound}
    _require_known("operation", operations, names)
    return targets


def _require_known(kind: str, names: tuple[str, ...], known: set[str]) -> None:
    for name in (name for name in names if name not in known):
        fix = suggest(name, known, "`apivow routes` lists what is served.")
        raise CannotRun(f"There is no {kind} `{name}` to fuzz. {fix}")


def _show(subject: str, outcome: Outcome, command: str) -> None:
    click.echo(
        f"{subject}: {counted(outcome.requests, 'request')} to "
        f"{counted(len(outcome.statuses), 'operation')} ({outcome.succeeded:,} with a success), "
        f"{outcome.links_followed:,} by links, {counted(len(outcome.faults), 'fault')}"
    )
    for heading, labels in (
        ("Not implemented", outcome.unimplemented),
        ("Never admitted (give tests/apivow_fixture.py a `credential`)", outcome.never_admitted),
        (
            "Never succeeded (`links` or `values` give real ids)",
            outcome.never_succeeded,
        ),
        (
            "Some valid requests were refused, since the major that serves them cannot take them",
            [f"{label}. {answer}" for label, answer in sorted(outcome.unconvertible.items())],
        ),
    ):
        if labels:
            _indented("\n  ".join([f"{heading}:", *labels]), 2)
    for fault in outcome.faults.values():
        click.echo()
        _indented(f"FAULT {fault.operation}: {fault.title}", 2)
        _indented(f"{fault.detail}\n{fault.requests}".strip(), 4)
        _indented(f"Reproduce with: {command}", 4)


def _indented(text: str, spaces: int) -> None:
    click.echo(textwrap.indent("\n".join(map(printable, text.split("\n"))), " " * spaces))


def _command(major: Major, prefix: str, plan: Plan) -> str:
    options = [
        *[("seed", plan.seed), ("examples", plan.examples), ("seconds", plan.seconds)],
        *[("major", major.name), ("prefix", prefix or "/"), ("url", plan.origin)],
        *(("operation", name) for name in plan.operations),
    ]
    given = (f"--{name}={value}" for name, value in options if value is not None)
    return shlex.join(["apivow", "fuzz", *given])
