"""`apivow changelog`, which partners read."""

import pytest

from tests.support.gate import BROKEN, ORDER, apivow, commit
from tests.support.projects import HEAD, REPOSITORY

pytestmark = pytest.mark.slow

OLD = """\
paths:
  /orders:
    get:
      parameters: [{name: limit, in: query, schema: {type: integer, maximum: 100}}]
  /early: {get: {x-deprecation: {since: 2020-01-01, sunset: 2999-01-01}}}
  /due: {get: {x-deprecation: {since: 2020-01-01, sunset: 2020-06-01}}}
  /withdrawn: {get: {}}
  /trial:
    get:
      x-preview: true
      parameters: [{name: page, in: query, schema: {type: integer}}]
  /secret: {get: {x-hidden: true, x-mcp: {name: secretTool}}}
"""
NEW = """\
paths:
  /orders:
    get:
      x-deprecation: {since: 2020-01-01, sunset: 2020-01-02}
      x-errors: [busy]
      x-secret-owner: billing
      parameters: [{name: limit, in: query, schema: {type: integer, maximum: 50}}]
  /withdrawn: {get: {x-hidden: true}}
  /trial: {get: {x-preview: true}}
  /secret2: {get: {x-internal: true, x-errors: [secret_code]}}
  /secret3: {get: {x-hidden: true, x-mcp: {name: secretTool2}}}
components: {schemas: {Secret: {type: string}}}
"""
V2 = """\
openapi: 3.1.0
info: {title: Test, version: 2.0.0}
paths:
  /orders:
    get:
      x-meaning-changed-in: [v2]
      parameters: [{name: limit, in: query, schema: {type: integer, maximum: 100}}]
  /carts: {get: {x-errors: [cart_full]}}
  /secret4: {get: {x-hidden: true}}
"""
CHANGES = """\
# API changes

## v1 (1.0.0)

### `GET /due`

- **Breaking:** It was removed.

### `GET /early`

- **Breaking:** It was removed.

### `GET /orders`

- **Breaking:** `query limit` changed `maximum` from 100 to 50.
- It is deprecated since 2020-01-01, with a sunset on 2020-01-02.
- `error busy` may now be raised.

### `GET /trial` (preview)

- **Breaking:** `query page` was removed.

### `GET /withdrawn`

- **Breaking:** It was removed.

## All versions

- `http.busy` was added.
"""
NEW_MAJOR = """\
# API changes

## v2 (2.0.0)

This is how it differs from v1.

- `v2` is released, at `/v2`.

### `GET /carts`

- It was added.

### `GET /due`

- **Breaking:** It was removed.

### `GET /early`

- **Breaking:** It was removed.

### `GET /orders`

- **Breaking:** It has another meaning.

### `GET /trial`

- **Breaking:** It was removed.

### `GET /withdrawn`

- **Breaking:** It was removed.
"""


def versions(status):
    majors = {"v1": {"prefix": "/v1"}, "v2": {"prefix": "/v2", "status": status}}
    return {"spec/versions.yaml": {"majors": majors}, "spec/v2/openapi.yaml": V2}


@pytest.fixture
def released(shop):
    errors = "http: {cart_full: {status: 409}}"
    shop.write({"spec/versions.yaml": "majors: {v1: {prefix: /v1}}"})
    commit(shop, {"spec/v1/openapi.yaml": HEAD + OLD, "spec/errors.yaml": errors})
    return shop


def test_the_changelog_in_the_manual_is_the_one_printed(shop):
    assert "no changes to report" in apivow(shop.root, "changelog", "HEAD").stdout
    result = apivow(shop.write(BROKEN).root, "changelog", "HEAD")
    assert (result.exit_code, "Breaking" in result.stdout) == (0, True)
    assert result.stdout in (REPOSITORY / "docs/changelog.md").read_text("utf-8")
    assert apivow(shop.root, "changelog", "absent").exit_code == 2


def test_it_tells_what_is_published_and_judges_no_date(released):
    codes = {name: {"status": 409} for name in ("busy", "cart_full", "secret_code", "draft_code")}
    released.write(versions("draft") | {"spec/v1/openapi.yaml": HEAD + NEW})
    draft = V2.replace("cart_full", "draft_code")
    released.write({"spec/errors.yaml": {"http": codes}, "spec/v2/openapi.yaml": draft})
    assert apivow(released.root, "changelog", "HEAD").stdout == CHANGES


def test_a_new_major_is_compared_with_the_one_before(released):
    commit(released, versions("draft"))
    released.write(versions("stable"))
    assert apivow(released.root, "changelog", "HEAD").stdout == NEW_MAJOR


def test_a_break_that_involves_a_hidden_path_is_told_without_its_name(shop):
    kind = {"name": "kind", "in": "path", "required": True, "schema": {"enum": ["a", "b"]}}
    paths = {"/{kind}": {"get": {"parameters": [kind]}}}
    head = {"openapi": "3.1.0", "info": {"title": "Test", "version": "1.0.0"}}
    commit(shop, {"spec/v1/openapi.yaml": head | {"paths": paths}})
    paths["/b"] = {"get": {"x-hidden": True}}
    shop.write({"spec/v1/openapi.yaml": head | {"paths": paths}})
    printed = apivow(shop.root, "changelog", "HEAD").stdout
    assert ("Breaking" in printed, "/b" in printed) == (True, False), printed


def test_it_names_no_origin_and_no_key_of_another_tool(shop):
    origins = '[tool.apivow]\ncors_origins = ["https://{}.example"]\n'
    commit(shop, {"pyproject.toml": origins.format("secret")})
    shop.write({"pyproject.toml": origins.format("secret2")})
    shop.write({"spec/v1/order.yaml": ORDER + "x-owner: secret\n"})
    printed = apivow(shop.root, "changelog", "HEAD").stdout
    assert ("lost an origin" in printed, "secret" in printed) == (True, False), printed


SIGNED_IN = """\
paths:
  /orders:
    get:
      security: [{oauth: [read]}]
      responses: {200: {description: Done, links: {LINKS}}}
  /secret: {get: {operationId: secret, x-hidden: true, security: [{oauth: [NEEDS]}]}}
components:
  securitySchemes:
    oauth:
      type: oauth2
      flows: {clientCredentials: {tokenUrl: "https://example.com/t", scopes: {SCOPES}}}
"""


def test_it_names_no_link_to_a_hidden_operation_and_no_scope_that_only_that_needs(shop):
    def spec(scope, links):
        scopes = f"read: Read, {scope}: More"
        text = SIGNED_IN.replace("LINKS", links).replace("NEEDS", scope).replace("SCOPES", scopes)
        return {"spec/v1/openapi.yaml": HEAD + text}

    commit(shop, spec("secret.old", "next: {operationId: secret}"))
    links = "secretLink: {operationId: secret}, next: {operationRef: '#/paths/~1secret/get'}"
    result = apivow(shop.write(spec("secret.new", links)).root, "changelog", "HEAD")
    assert (result.exit_code, "secret" in result.output) == (0, False), result.output
