"""The page's TypeScript and the SDK's, as modules for a browser. Deno strips their types."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

PAGE = Path(__file__).with_name("page")
_SDK = Path(__file__).parents[2] / "generated/sdk/v1/typescript/src"
_SECONDS = 60


class CannotCompile(Exception):
    pass


def compile_scripts() -> dict[str, str]:
    """By their paths, which start with `page/` or `sdk/`."""
    return {
        f"{name}/{path}": script
        for name, folder in (("page", PAGE), ("sdk", _SDK))
        for path, script in _transpile(folder).items()
    }


def _transpile(folder: Path) -> dict[str, str]:
    try:
        from deno import find_deno_bin  # type: ignore[import-untyped]  # deptry: ignore[DEP004]
    except ImportError:
        raise CannotCompile("The playground needs Deno: run `uv sync`.") from None
    sources = [source.relative_to(folder) for source in folder.rglob("*.ts")]
    with TemporaryDirectory() as output:
        options = ["--no-config", "--no-remote", "--no-npm", "--no-lock", "--outdir", output]
        done = subprocess.run(
            [find_deno_bin(), "transpile", *options, *sources],
            cwd=folder,
            env=os.environ | {"DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"},
            capture_output=True,
            encoding="utf-8",
            timeout=_SECONDS,
            check=False,
        )
        if done.returncode:
            raise CannotCompile(f"The playground did not compile.\n\n{done.stderr}")
        scripts = (source.with_suffix(".js") for source in sources)
        return {path.as_posix(): Path(output, path).read_text("utf-8") for path in scripts}
