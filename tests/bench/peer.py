"""datamodel-code-generator, which writes models only."""

import sys

from tests.bench.measuring import cost_of

NAME = "datamodel-code-generator"


def generate_models(document, output, *options):
    arguments = ("--input", document, "--input-file-type", "openapi", "--output", output)
    return cost_of(sys.executable, "-m", "datamodel_code_generator", *arguments, *options)
