"""A small API in a real repository, and the command line."""

import json
from contextlib import chdir

from click.testing import CliRunner

from apivow.cli import main
from tests.support.commands import git

SPEC = """\
openapi: 3.1.0
info: {title: Shop, version: 23.0.2}
paths:
  /orders:
    post:
      operationId: order
      requestBody:
        content: {application/json: {schema: {$ref: order.yaml}}}
      responses: {200: {description: Done}}
"""
ORDER = "properties:\n  quantity:\n    type: integer\n    maximum: 1000\n"
BROKEN = {"spec/v1/order.yaml": ORDER.replace("1000", "499")}


def apivow(folder, *arguments, given=None):
    with chdir(folder):
        return CliRunner().invoke(main, list(map(str, arguments)), given, catch_exceptions=False)


def commit(project, files):
    project.write(files)
    git(project.root, "add", "-A")
    git(project.root, "commit", "--allow-empty", "-m", "Change")


def report_of(folder, *arguments):
    """The exit status, and the report in JSON."""
    result = apivow(folder, *arguments, "--format=json")
    return result.exit_code, json.loads(result.stdout)
