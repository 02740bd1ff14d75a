import pytest

from apivow.runtime.values.schema_tree import Node
from apivow.runtime.values.violations import MAX_STEPS

SPEC = """
paths:
  /orders/{id}:
    put:
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer}}
        - {name: limit, in: query, schema: {type: integer, maximum: 9}}
        - {name: Tenant, in: header, required: true, schema: {type: string}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/Order'}}}
      responses: {204: {description: Done}}
components:
  schemas:
    Order:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string, pattern: '^(?=a)(a+)+$'}
        a/b ~c: {type: integer}
        price: {type: number, format: decimal, exclusiveMinimum: 0.1}
        tags: {type: array, maxItems: 2, uniqueItems: true, items: {type: string}}
        lines: {type: array, items: {$ref: '#/components/schemas/Line'}}
        gift: {anyOf: [$ref: '#/components/schemas/Line', type: 'null']}
        both:
          allOf:
            - properties: {box: {properties: {n: {type: integer}}}}
            - properties: {box: {properties: {n: {maximum: 5}}}, other: {type: integer}}
        pay:
          oneOf:
            - {type: object, required: [by, pan, cvc], properties: {by: {const: card}}}
            - {type: object, required: [by, iban], properties: {by: {const: bank}}}
    Line:
      type: object
      required: [sku, count]
      properties: {sku: {type: string}, count: {type: integer, minimum: 1}}
"""
LINE = {"sku": "a", "count": 1}


@pytest.fixture(scope="module")
def client(module_project):
    return module_project.spec(SPEC).generate().client()


def listed(response):
    assert response.status_code == 400
    return [(bad["in"], bad["field"], bad["keyword"]) for bad in response.json["errors"]]


def put(client, **body):
    return client.put("/orders/1", json={"name": "a"} | body, headers={"Tenant": "t"})


def test_parameters_and_the_body_are_listed_together(client):
    response = client.put("/orders/x?limit=10", json={"stray": 1})

    assert response.json["field"] == "id"
    assert sorted(listed(response)) == [
        ("body", "name", "required"),
        ("body", "stray", "additionalProperties"),
        ("header", "Tenant", "required"),
        ("path", "id", "type"),
        ("query", "limit", "maximum"),
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"name": "b", "price": 0.1}, {"name": "pattern", "price": "exclusiveMinimum"}),
        ({"tags": ["a", "b", 3]}, {"tags": "maxItems", "tags[2]": "type"}),
        ({"tags": ["a", "a"], "a/b ~c": ""}, {"tags": "uniqueItems", "a/b ~c": "type"}),
        (
            {"lines": [LINE, {"count": 0}]},
            {"lines[1].sku": "required", "lines[1].count": "minimum"},
        ),
        ({"gift": {"sku": 1}}, {"gift.sku": "type", "gift.count": "required"}),
        ({"pay": {"by": "card"}}, {"pay.pan": "required", "pay.cvc": "required"}),
    ],
)
def test_each_bad_field_has_its_keyword(client, body, expected):
    assert {field: word for _, field, word in listed(put(client, **body))} == expected


def test_one_bad_field_needs_no_list(client):
    assert "errors" not in put(client, name=1).json


def test_the_list_is_bounded(client):
    assert len(listed(put(client, lines=[{}] * 5000))) == 50


def test_the_search_is_bounded(client, monkeypatch):
    calls, fits = [], Node.fits.func
    monkeypatch.setattr(Node, "fits", property(lambda node: calls.append(1) or fits(node)))
    response = put(client, lines=[*[LINE] * 2 * MAX_STEPS, {}])

    assert response.json["field"] == f"lines[{2 * MAX_STEPS}].sku"
    assert 0.9 * MAX_STEPS < len(calls) < 1.1 * MAX_STEPS


def test_a_body_that_cannot_be_read_leaves_the_parameters_refusal(client):
    expected = [("path", "id", "type"), ("header", "Tenant", "required")]

    assert listed(client.put("/orders/x", body="x", content_type="text/plain")) == expected
    assert listed(client.put("/orders/x", json={"name": "b" * 2**20})) == expected


def test_a_part_that_fits_one_schema_is_still_searched_by_another(client):
    response = put(client, both={"box": {"n": 9}, "other": ""})

    assert listed(response) == [("body", "both.box.n", "maximum"), ("body", "both.other", "type")]
