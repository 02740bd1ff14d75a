"""A project as a git commit holds it, and the commit that a change should be compared with."""

import os
import posixpath
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from apivow.contract.diagnostics import CannotRun
from apivow.load.files import MAX_FILE_BYTES, OutsideProject

_UNSHALLOW = (
    "This is a shallow clone. Run `git fetch --unshallow`, or on GitHub Actions check out with "
    "`fetch-depth: 0`."
)


@dataclass(frozen=True)
class Baseline:
    commit: str | None
    """None where there is no earlier commit."""
    name: str


class Repository:
    def __init__(self, project: Path) -> None:
        self._project = project
        try:
            found = self._run("rev-parse", "--show-prefix")
        except FileNotFoundError:
            raise CannotRun("git is not installed, and the baseline comes from it.") from None
        if found.returncode:
            raise CannotRun(
                f"The baseline comes from git, which says: {os.fsdecode(found.stderr).strip()}\n"
                "Run `git init`, or compare two folders with `apivow diff`."
            )
        self.prefix = os.fsdecode(found.stdout).removesuffix("\n")
        """The project's folder within the repository."""

    def baseline(self, ref: str | None) -> Baseline:
        if ref is not None:
            return Baseline(self.commit_named(ref), ref)
        if self.is_shallow():
            raise CannotRun(f"{_UNSHALLOW} Or fetch a baseline and name it with `--against`.")
        return self._default_baseline()

    def commit_named(self, ref: str) -> str:
        if commit := self._commit(ref):
            return commit
        name = ref.removeprefix("origin/")
        fetch = f"Fetch it: `git fetch origin {name}:refs/remotes/origin/{name}`."
        if name == ref:
            fetch += f" Then write `origin/{name}` in place of `{name}`."
        advice = _UNSHALLOW if self.is_shallow() else fetch
        raise CannotRun(f"`{ref}` is not a commit here. {advice}")

    def prefix_at(self, commit: str) -> str:
        """Where the project was, if git sees that its spec has moved since."""
        here = f"{self.prefix}spec/"
        if self._ask("rev-parse", "--verify", "--quiet", f"{commit}:{self.prefix}spec"):
            return self.prefix
        options = ("--no-relative", "--find-renames", "--diff-filter=R", "--name-status", "-z")
        fields = os.fsdecode(self.output("diff", *options, commit, "--")).split("\0")
        for was, now in zip(fields[1::3], fields[2::3], strict=True):
            within = now.removeprefix(self.prefix)
            if now.startswith(here) and f"/{was}".endswith(f"/{within}"):
                return was.removesuffix(within)
        return self.prefix

    def output(self, *arguments: str, stdin: str = "") -> bytes:
        done = self._run(*arguments, stdin=stdin)
        if done.returncode:
            raise CannotRun(f"git {arguments[0]} failed: {os.fsdecode(done.stderr).strip()}")
        return done.stdout

    def is_shallow(self) -> bool:
        return self._ask("rev-parse", "--is-shallow-repository") == "true"

    def _default_baseline(self) -> Baseline:
        if not (head := self._commit("HEAD")):
            return Baseline(None, "the start of the repository")
        current = self._ask("symbolic-ref", "--quiet", "--short", "HEAD")
        branch, tips = self._default_branch(current)
        if current != branch:
            if not (base := self._ask("merge-base", head, *tips)):
                raise CannotRun(f"HEAD shares no commit with {branch}. Name one with `--against`.")
            if current or base != head:  # CI checks the default branch out detached.
                return Baseline(base, f"the merge base with {branch}")
        if self.output("status", "--porcelain", "--untracked-files=all", "--", "spec"):
            return Baseline(head, "HEAD")
        parent = self._commit("HEAD^")
        return Baseline(parent, "the parent commit" if parent else "the start of the repository")

    def _default_branch(self, current: str) -> tuple[str, list[str]]:
        """Its name, and its local and remote tips."""
        remote = self._ask("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
        names = [remote.removeprefix("origin/"), "main", "master"]
        names.append(self._ask("config", "init.defaultBranch"))
        if self._ask("for-each-ref", "--format=%(refname:short)", "refs/heads") == current:
            names += [] if self._ask("remote") else [current]
        for name in filter(None, names):
            refs = (f"refs/heads/{name}", f"refs/remotes/origin/{name}")
            if tips := [tip for ref in refs if (tip := self._commit(ref))]:
                return name, tips
        raise CannotRun(
            "The default branch is not here. Run `git fetch origin main:refs/remotes/origin/main`, "
            "or name a baseline with `--against`."
        )

    def _commit(self, ref: str) -> str | None:
        arguments = ("--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        return self._ask("rev-parse", *arguments) or None

    def _ask(self, *arguments: str) -> str:
        """Empty if git has no answer."""
        done = self._run(*arguments)
        return "" if done.returncode else os.fsdecode(done.stdout).strip()

    def _run(self, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[bytes]:
        command, text = ["git", *arguments], os.fsencode(stdin)
        return subprocess.run(
            command, cwd=self._project, input=text, capture_output=True, check=False
        )


class Commit:
    """The `Files` of a project at one commit."""

    def __init__(self, repository: Repository, commit: str, prefix: str) -> None:
        self.repository = repository
        self.sha = commit
        self._prefix = prefix

    def under(self, prefix: str) -> "Commit":
        """Another folder of the repository, at the same commit."""
        return Commit(self.repository, self.sha, prefix)

    def edits(self, *paths: str) -> Iterator[tuple["Commit", "Commit | None"]]:
        """The commits up to this one that edit those files, newest first, each with its parent."""
        pathspecs = (f":(top,literal,icase){self._prefix}{path}" for path in paths)
        options = (
            "--first-parent",
            "--format=%H %P",
            "--no-patch",
            "--no-show-signature",
            "--no-follow",
        )
        log = self.repository.output("log", *options, self.sha, "--", *pathspecs)
        for line in log.decode().splitlines():
            commit, *parents = (Commit(self.repository, sha, self._prefix) for sha in line.split())
            yield commit, next(iter(parents), None)

    def day(self) -> date:
        """On which it was committed, in UTC."""
        options = ("-1", "--format=%ct", "--no-patch", "--no-show-signature")
        seconds = int(self.repository.output("log", *options, self.sha, "--"))
        return datetime.fromtimestamp(seconds, UTC).date()

    def holds(self, path: str) -> bool:
        return bool(self._object(path, "blob") or self.names(path))

    def read(self, path: str) -> bytes | None:
        blob = self._object(path, "blob")
        return (
            self.repository.output("cat-file", "blob", blob)[: MAX_FILE_BYTES + 1] if blob else None
        )

    def names(self, folder: str) -> list[str]:
        if tree := self._object(folder, "tree"):
            listing = self.repository.output("ls-tree", "--full-tree", "--name-only", "-z", tree)
            return sorted(os.fsdecode(listing).split("\0")[:-1])
        entry = ("--full-tree", self.sha, "--", self._prefix + folder)
        if self.repository.output("ls-tree", *entry).startswith(b"160000"):
            raise CannotRun(
                f"{folder} is a submodule. Check out its baseline and use `apivow diff`."
            )
        return []

    def _object(self, path: str, kind: str) -> str | None:
        path = posixpath.normpath(path)
        if path.split("/")[0] in ("..", ""):
            raise OutsideProject(path)
        name = f"{self.sha}:{self._prefix}{'' if path == '.' else path}\n"
        arguments = ("cat-file", "--batch-check=%(objecttype) %(objectname)", "--follow-symlinks")
        found, _, rest = os.fsdecode(self.repository.output(*arguments, stdin=name)).partition(" ")
        if found == "symlink":
            raise OutsideProject(path)
        return rest.strip() if found == kind else None
