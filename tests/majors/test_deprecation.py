import logging
import subprocess

import pytest

from apivow.runtime import Principal, Settings
from tests.support.projects import HEAD
from tests.support.servers import serving

VERSIONS = """
implemented: v3
majors:
  v1:
    status: retired
    prefix: /api/v1
    deprecation: {since: 2020-01-01, sunset: 2021-01-01, link: "https://example.com/v3"}
  v2:
    status: deprecated
    prefix: /api/v2
    aliases: [/api]
    deprecation: {since: 2021-01-01, sunset: 2021-07-01, link: "https://example.com/v3"}
  v3: {prefix: /api/v3}
"""
DOCUMENT = """
paths:
  /plain: {get: {operationId: plain, responses: &done {204: {description: Done.}}}}
  /flagged: {get: {operationId: flagged, deprecated: true, responses: *done}}
  /dated:
    get:
      operationId: dated
      deprecated: true
      x-deprecation: {since: 2022-01-01, link: "https://example.com/dated"}
      responses: *done
  /gone:
    get:
      operationId: gone
      x-deprecation: {since: 2020-01-01, sunset: 2020-06-01, link: "https://example.com/gone"}
      x-retired: true
      security: [{key: []}]
      responses: *done
  /secret/{name}:
    get:
      operationId: secret
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      security: [{key: []}]
      responses: *done
components:
  securitySchemes:
    key: {type: apiKey, in: query, name: key}
"""
V2 = (
    "@1609459200",
    "Thu, 01 Jul 2021 00:00:00 GMT",
    '<https://example.com/v3>; rel="deprecation"',
)


def write(project, versions=VERSIONS):
    files = {f"spec/{major}/openapi.yaml": HEAD + DOCUMENT for major in ("v1", "v2", "v3")}
    errors = "http: {retired: {status: 410, description: Gone.}}"
    return project.write({**files, "spec/versions.yaml": versions, "spec/errors.yaml": errors})


def notice(response):
    return tuple(response.headers.get(name) for name in ("Deprecation", "Sunset", "Link"))


@pytest.fixture(scope="module")
def generated(module_project):
    return write(module_project).generate()


@pytest.fixture(scope="module")
def client(generated):
    async def key(_token, _request):
        return Principal(subject="member", client="billing\napp")

    return generated.client(lambda request, context: None, {"key": key})


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/api/v2/plain", 204),
        ("GET", "/api/plain", 204),
        ("GET", "/api/openapi.json", 200),
        ("GET", "/api/v2/secret/x", 401),
        ("GET", "/api/v2/nothing", 404),
        ("PUT", "/api/v2/plain", 405),
    ],
)
def test_a_deprecated_major_says_so_and_serves_past_its_sunset(client, method, path, status):
    response = client.simulate_request(method, path)

    assert (response.status_code, notice(response)) == (status, V2)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/api/v3/plain", (None, None, None)),
        ("/api/v3/nothing", (None, None, None)),
        ("/api/v3/flagged", ("true", None, None)),
        ("/api/v2/flagged", V2),
        ("/api/v3/dated", ("@1640995200", None, '<https://example.com/dated>; rel="deprecation"')),
        ("/api/v2/dated", (*V2[:2], '<https://example.com/dated>; rel="deprecation"')),
    ],
)
def test_an_operation_has_the_earlier_of_its_dates_and_its_majors(client, path, expected):
    assert notice(client.get(path)) == expected


def test_a_path_outside_the_deprecated_major_is_not_deprecated(project):
    client = (
        write(project, VERSIONS.replace("implemented: v3", "implemented: v2")).generate().client()
    )

    assert notice(client.get("/api/v2/nothing")) == V2
    assert notice(client.get("/metrics")) == (None, None, None)


def test_the_policy_can_ask_for_true(project):
    client = write(project, VERSIONS + "policy: {deprecation_header: true}").generate().client()

    assert notice(client.get("/api/nothing")) == ("true", *V2[1:])


def test_a_handlers_own_link_is_kept(generated):
    client = generated.client(lambda _, context: context.http_response.append_link("/2", "next"))

    assert client.get("/api/v3/dated").headers["Link"].startswith("</2>; rel=next, <https:")


def test_pages_of_other_origins_can_read_the_notice(generated):
    client = generated.client(settings=Settings(cors_origins=["*"]))
    response = client.get("/api/plain", headers={"Origin": "https://app.example.com"})

    exposed = response.headers["Access-Control-Expose-Headers"].split(", ")
    assert {"Deprecation", "Sunset", "Link"} <= set(exposed)


@pytest.mark.parametrize(
    ("path", "link"),
    [
        ("/api/v1/plain", "https://example.com/v3"),
        ("/api/v1/secret/x", "https://example.com/v3"),
        ("/api/v1/nothing", "https://example.com/v3"),
        ("/api/v3/gone", "https://example.com/gone"),
    ],
)
def test_what_is_retired_answers_410_with_the_link(client, path, link):
    response = client.get(path)

    assert (response.status_code, response.json["code"]) == (410, "retired")
    assert link in response.json["detail"]
    assert response.headers["Link"] == f'<{link}>; rel="deprecation"'


def test_a_retired_operation_is_not_published_and_has_no_handler(client, generated):
    assert "/gone" not in client.get("/api/v3/openapi.json").json["paths"]
    assert not (generated.folder / "v3/api/gone.py").exists()


def test_the_implemented_major_cannot_be_retired(project):
    [error] = write(project, VERSIONS.replace("implemented: v3", "implemented: v1")).errors()

    assert "`v1` is retired" in error.message


def test_the_access_log_says_who_must_move_and_keeps_secrets(client, caplog):
    with caplog.at_level(logging.INFO, "apivow"):
        client.get("/api/secret/hunter2?key=hunter2", headers={"User-Agent": "sdk/1.0"})
        client.get("/api/v3/hunter2", headers={"User-Agent": ""}, remote_addr="127.0.0.2")
        client.get("/hunter2", headers={"User-Agent": ""})

    assert [line.partition(" time=")[0] for line in caplog.messages] == [
        (
            'method=GET status=204 major=v2 alias=/api operation=secret client="billing\\napp" '
            "agent=sdk/1.0 deprecated=true"
        ),
        "method=GET status=404 major=v3 alias=/api/v3 address=127.0.0.2",
        "method=GET status=404 major=v3",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("options", "is_logged"), [((), True), (("--no-access-log",), False)])
def test_serve_shows_the_access_log(generated, module_project, tmp_path, options, is_logged):
    with (
        (tmp_path / "log").open("w") as log,
        serving(module_project.root, "serve", *options, stderr=log, stdout=subprocess.DEVNULL) as c,
    ):
        c.get("/api/plain")

    assert ("operation=plain" in (tmp_path / "log").read_text()) == is_logged
