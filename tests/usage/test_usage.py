import gzip
import json
import tracemalloc

import pytest
from click.testing import CliRunner

from apivow.cli import main
from apivow.cli.reports import FORMATS
from apivow.runtime import JsonFormatter
from apivow.usage.logs import Log
from tests.support.commands import commit_all
from tests.support.deprecations import SPEC, Notes
from tests.support.mcp import tool_call
from tests.support.projects import HEAD

EARLY = "method=POST status=204 major=v1 alias=/ operation=addNote client=legacy agent=curl/8"
EXPECTED = {
    "GET /old": {"shop": 1},
    "GET /notes query.page": {"billing": 2, 'the "agent"': 1},
    "GET /notes query.sort": {},
    "GET /notes query.filter.a%2Cb": {},
    "Note.inkColour": {"shop": 1},
    "Link.size": {},
}


@pytest.fixture(scope="module")
def records(module_project):
    call = Notes(module_project).call
    return [
        *call("GET", "/notes?page=1"),
        *call("GET", "/notes?page=2"),
        *call("GET", "/notes", by="shop"),
        *call("GET", "/notes", by=None),
        *call("POST", "/mcp", by='the "agent"', json=tool_call("listNotes", page=3)),
        *call("POST", "/notes", json={"text": "a"}),
        *call("POST", "/notes", by="shop", json={"replies": [{"inkColour": "a"}]}),
        *call("GET", "/old", by="shop"),
    ]


@pytest.fixture(scope="module")
def text(records):
    return "".join(f"{record.getMessage()}\n" for record in records)


@pytest.fixture
def apivow(module_project, records, monkeypatch):
    monkeypatch.chdir(module_project.root)
    return lambda log, *arguments: CliRunner().invoke(main, arguments, input=log)


@pytest.fixture
def usage(apivow):
    def by_name(log):
        result = apivow(log, "usage", "-", "--format=json")
        assert result.exit_code == 0, result.output
        return {entry["name"]: entry for entry in json.loads(result.stdout)["deprecations"]}

    return by_name


def counts(callers):
    return {caller["client"]: caller["calls"] for caller in callers}


@pytest.mark.parametrize("form", [lambda record: record.getMessage(), JsonFormatter().format])
@pytest.mark.parametrize(
    "wrapped",
    [
        lambda line: f"Jan 05 09:30:00 host notes[7]: INFO:     {line}\r\nTraceback {{\r\n",
        lambda line: f"\x1b[36mweb-1 |\x1b[0m {line} (access_log.py:0)\n",
        lambda line: json.dumps({"log": f"{line}\n", "time": "2001-01-01T00:00:00Z"}) + "\n",
        lambda line: f"pod/a {json.dumps({'entry': {'MESSAGE': line}})}\n",
        lambda line: f"level=info msg={json.dumps(line)}\n",
    ],
)
def test_a_log_is_read_however_it_is_kept(usage, records, form, wrapped):
    log = "\ufeff" + "".join(wrapped(form(record)) for record in records)

    found = usage(gzip.compress(log.encode()))

    assert {name: counts(entry["clients"]) for name, entry in found.items()} == EXPECTED
    assert {entry["verdict"] for entry in found.values()} == {"used", "unused"}
    assert found["GET /old"]["clients"][0]["last"][:23] >= records[-1].access["time"][:19]


def test_a_line_that_cannot_show_a_field_is_not_a_no(usage, text):
    before_deprecation = f"{EARLY} time=2020-01-01T00:00:00Z duration_ms=1 request_id=a\n"

    found = usage(f"{text}2030-01-02 03:04:05,678 INFO {EARLY}\n{before_deprecation}")

    assert found["GET /notes query.sort"]["verdict"] == "unused"
    assert found["Link.size"]["verdict"] == "unknown"
    [legacy] = found["Link.size"]["unclear"]
    assert (legacy["calls"], legacy["last"]) == (2, "2030-01-02T03:04:05.678000+00:00")


def test_a_socket_whose_messages_can_hold_a_field_is_not_a_no(project, usage, text, monkeypatch):
    protocol = """
        socket: {path: /live}
        inbound: {pin: {payload: {$ref: "openapi.yaml#/components/schemas/Link"}}}
    """
    monkeypatch.chdir(project.spec(SPEC, mcp="{}", **{"v1/protocol": protocol}).root)
    opened = "method=WEBSOCKET status=101 major=v1 alias=/ operation=socket client=game"

    found = usage(f"{text}{opened} time=2030-01-01T00:00:00Z duration_ms=1 request_id=a\n")

    assert counts(found["Link.size"]["unclear"]) == {"game": 1}
    assert found["Note.inkColour"]["unclear"] == []


def test_a_line_in_an_unknown_wrapping_is_not_a_no(usage, text, records):
    assert usage(f"{text}{records[0].access}\n")["Link.size"]["verdict"] == "unknown"


def test_an_mcp_line_that_names_no_operation_may_be_any_tool(usage):
    found = usage("method=POST status=200 major=v1 alias=/ client=agent\n")

    assert (found["Link.size"]["verdict"], found["GET /old"]["verdict"]) == ("unknown", "unused")


@pytest.mark.parametrize("form", [lambda record: record.getMessage(), JsonFormatter().format])
@pytest.mark.slow
def test_a_cut_line_is_not_a_no(usage, records, form):
    whole, last = form(records[2]), form(records[6])

    for end in range(last.index("method") + 8, len(last), 17):
        entry = usage(f"{whole}\n{last[:end]}")["Note.inkColour"]

        assert entry["verdict"] != "unused", last[:end]
        assert set(counts(entry["clients"] + entry["unclear"])) <= {"shop", None}


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ("", "no access line"),
        ('INFO: 127.0.0.1 - "GET /old HTTP/1.1" 204\n', "no access line"),
        (f"{EARLY}\n".encode("utf-16"), "not UTF-8"),
        (gzip.compress(f"{EARLY}\n".encode())[:-9], "unfinished gzip"),
        (EARLY.replace("addNote", "another") + "\n", "this service's log"),
    ],
)
def test_a_log_that_shows_nothing_is_refused(apivow, log, message):
    result = apivow(log, "usage", "-")

    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_text_says_what_the_logs_cover(apivow, text):
    shown = apivow(text, "usage", "-").stdout

    assert "v1 field Note.inkColour (sunset 2021-01-01): still used\n    shop  " in shown
    assert "v1 field Link.size: no call in these logs\n" in shown
    assert "The logs hold 8 calls, from " in shown


@pytest.mark.slow
def test_memory_does_not_grow_with_the_log(tmp_path):
    lines = (f"{EARLY}.{n} address=10.0.{n // 256}.{n % 256} {'x' * 500}\n" for n in range(3000))
    (tmp_path / "log").write_text("".join(lines))
    tracemalloc.start()
    log = Log([str(tmp_path / "log")])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert log.total.calls == 3000
    assert peak < 500_000


@pytest.fixture
def check(project, text, monkeypatch):
    def after(old, new, format_="json", spec=SPEC):
        commit_all(project.spec(spec, mcp="{}").root)
        document = project.read("spec/v1/openapi.yaml")
        assert old in document
        project.write({"spec/v1/openapi.yaml": document.replace(old, new)})
        monkeypatch.chdir(project.root)
        arguments = ["check", "--usage", "-", "--format", format_]
        return CliRunner().invoke(main, arguments, input=text).stdout

    return after


def between(start, end):
    return SPEC[SPEC.index(start) : SPEC.index(end)]


INK = between("        inkColour:", "        replies:")
RETURNS_NOTES = SPEC.replace(
    "      responses: *done",
    "      responses: {200: {description: It., content: {application/json: "
    "{schema: {$ref: '#/components/schemas/Note'}}}}}",
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spec", "old", "new", "rule", "clients"),
    [
        (SPEC, between("  /old", "  /plain"), "", "operation-removed", {"shop": 1}),
        (SPEC, between("  /plain", "security:"), "", "operation-removed", {}),
        (SPEC, "name: page", "name: leaf", "parameter-removed", EXPECTED["GET /notes query.page"]),
        (SPEC, INK, "", "field-retired", {"shop": 1}),
        (RETURNS_NOTES, INK, "", "field-retired", {"billing": 1, "shop": 1}),
        (SPEC, "        text: {type: string}\n", "", "field-removed", {"billing": 1, "shop": 1}),
        (SPEC, "Notes\n      x-mcp: true", "Notes", "tool-removed", {'the "agent"': 1}),
    ],
)
def test_check_names_whom_a_break_reaches(check, spec, old, new, rule, clients):
    findings = json.loads(check(old, new, spec=spec))["findings"]

    [usage] = [finding["usage"] for finding in findings if finding["rule"] == rule]
    assert (counts(usage["clients"]), usage["unclear"]) == (clients, [])


@pytest.mark.slow
@pytest.mark.parametrize("format_", sorted(FORMATS.keys() - {"json"}))
def test_every_format_names_them(check, format_):
    assert "shop (1 call, last at 20" in check(INK, "", format_)


VERSIONS = """
implemented: v2
majors:
  v1:
    status: deprecated
    prefix: /v1
    deprecation: {since: 2020-01-01, sunset: 2021-01-01}
  v2: {prefix: /v2, aliases: [/api]}
"""
CALLS = "".join(
    f"method=GET status=204 major={major} alias={alias} operation=ping client={client}\n"
    for major, alias, client in [("v1", "/v1", "slow"), ("v2", "/api", "lax"), ("v2", "/v2", "new")]
)


@pytest.mark.slow
def test_majors_prefixes_and_webhooks(project, monkeypatch):
    done = "responses: {204: {description: Done.}}"
    paths = f"paths: {{/ping: {{get: {{operationId: ping, {done}}}}}}}\n"
    v2 = HEAD.replace("1.0.0", "2.0.0") + paths
    hooks = f"webhooks: {{pinged: {{post: {{{done}}}}}}}"
    commit_all(
        project.spec(paths, versions=VERSIONS).write({"spec/v2/openapi.yaml": v2 + hooks}).root
    )
    monkeypatch.chdir(project.root)

    shown = CliRunner().invoke(main, ["usage", "-"], input=CALLS).stdout
    versions = VERSIONS.replace("deprecated", "retired").replace(", aliases: [/api]", "")
    project.write({"spec/versions.yaml": versions, "spec/v2/openapi.yaml": v2})
    report = CliRunner().invoke(main, ["check", "--usage=-", "--format=json"], input=CALLS).stdout

    assert shown.startswith("major v1 (sunset 2021-01-01): still used\n    slow ")
    usages = {f["subject"]: f["usage"] for f in json.loads(report)["findings"] if "usage" in f}
    assert {name: (u["verdict"], counts(u["clients"])) for name, u in usages.items()} == {
        "v1": ("used", {"slow": 1}),
        "/api": ("used", {"lax": 1}),
        "POST pinged": ("unknown", {}),
    }
