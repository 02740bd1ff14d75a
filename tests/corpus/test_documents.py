"""Real documents, from `init --from` to a response from every operation."""

import csv
import json
import re

from tests.support.commands import passes
from tests.support.servers import serving

# Names the operation that a request reached, and builds all that it would need.
PROBE = """
from apivow.runtime.values.codecs import Codec
from apivow.runtime.endpoint import Endpoint


class Probe:
    async def process_response(self, req, resp, resource, succeeded):
        if isinstance(resource, Endpoint):
            resp.set_header("Reached", resource.operation.id)
            assert resource._reader
            for content in resource.operation.body.contents if resource.operation.body else ():
                if content.schema:
                    assert resource.served.requests.codec(content)._adapter
            for content in (each.content for each in resource.operation.responses):
                for typed in (content, *content.events) if content else ():
                    if typed.schema:
                        assert resource.served.responses.validator(typed.schema)


app.add_middleware(Probe())
"""


def test_every_operation_is_served(document, project):
    passes(project.run("init", ".", "--from", document))
    passes(project.run("generate", "--check"))
    assert project.lint_findings() == ""
    routes = json.loads(project.run("routes", "--format", "json").stdout)
    with (document.parent / "SOURCES.tsv").open() as file:
        counts = {row["file"]: row["operations"] for row in csv.DictReader(file, delimiter="\t")}
    assert len(routes) == int(counts[document.name])

    project.write({"handlers/app.py": project.read("handlers/app.py") + PROBE})
    with serving(project.root) as client:
        for route in routes:
            response = client.request(route["method"], re.sub(r"\{[^}]+\}", "1", route["path"]))
            assert response.headers.get("Reached") == route["operation"], route
            assert response.status_code in (400, 401, 422, 501), (route, response.text)
