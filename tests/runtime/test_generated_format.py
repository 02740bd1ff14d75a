import re

import pytest

from apivow.common.generated_format import FORMAT, IncompatibleFormat
from apivow.runtime.generated import Service

SPEC = """
    paths:
      /ping:
        get:
          responses: {204: {description: Alive}}
"""
ADVICE = "Run `apivow generate`."
MISSING_MODULE = "import apivow.runtime.no_such_module\n"


def numbered(project, number):
    return project.read("generated/__init__.py").replace(f"= {FORMAT}", f"= {number}")


def test_generated_code_imports_one_module_of_the_runtime(pytestconfig):
    sources = (path.read_text("utf-8") for path in pytestconfig.rootpath.glob("generated/**/*.py"))

    imported = re.findall(r"(?m)^(?:from|import) (apivow\.runtime\S*)", "\n".join(sources))

    assert set(imported) == {"apivow.runtime.generated"}


@pytest.mark.slow
@pytest.mark.parametrize("number", [FORMAT - 1, FORMAT + 1])
def test_another_format_is_refused_before_its_imports_fail(project, number):
    project.spec(SPEC).generate()
    project.write({"generated/__init__.py": numbered(project, number)})
    project.write({"generated/app.py": MISSING_MODULE})

    done = project.run(module="generated.app")

    assert done.stderr.splitlines()[-1].endswith(ADVICE)


@pytest.mark.slow
@pytest.mark.parametrize("number", [None, FORMAT + 1])
def test_serve_says_so_in_one_line(project, number):
    project.spec(SPEC).generate()
    package = numbered(project, number) if number else ""
    project.write({"generated/__init__.py": package, "generated/app.py": MISSING_MODULE})

    done = project.run("serve", "--port", 0, timeout=60)

    (line,) = done.stderr.splitlines()
    assert (done.returncode, line.endswith(ADVICE)) == (2, True)


def test_a_copy_without_the_schemas_does_not_start(project):
    generated = project.spec(SPEC).generate()
    for file in project.root.glob("generated/**/*.json"):
        file.unlink()

    with pytest.raises(FileNotFoundError, match="Deploy the whole of generated/"):
        generated.app()


def test_a_service_with_no_number_is_refused_under_any_server():
    headers = {"api_version_header": "A", "server_version_header": "B"}

    with pytest.raises(IncompatibleFormat, match=ADVICE):
        Service(majors=[], implemented="v1", failure_codes={}, **headers)
