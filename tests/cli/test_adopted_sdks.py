"""The names and the paging that `init --from` proposes."""

import pytest

from apivow.ir.sdk.method_names import call_names
from tests.cli.adopting import adopted
from tests.support.projects import HEAD

TEXT, NUMBER, FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
ROWS = {"type": "array", "items": {"properties": {"id": TEXT}}}


def answering(schema, **response):
    content = {"application/json": {"schema": schema}}
    return {"responses": {"200": {"description": "Done", "content": content, **response}}}


def major_of(project, operations):
    paths = {}
    for label, operation in operations.items():
        method, path = label.split()
        paths.setdefault(path, {})[method.lower()] = operation
    document = {"openapi": "3.1.0", "info": {"title": "A", "version": "1"}, "paths": paths}
    return adopted(project, {"api.json": document}, "api.json")[1]


def names_of(project, operations):
    major = major_of(project, operations)
    names = call_names(major.operations)
    return {operation.label: str(names[operation.id]) for operation in major.operations}


def test_names_come_from_paths_where_ids_add_nothing(project):
    expected = {
        "POST /v1/shop/orders": "shop.orders.create",
        "GET /v1/shop/orders": "shop.orders.list",
        "DELETE /v1/shop/orders": "shop.orders.delete_all",
        "GET /v1/shop/orders/search": "shop.orders.search",
        "POST /v1/shop/orders/{id}": "shop.orders.update",
        "DELETE /v1/shop/orders/{id}": "shop.orders.delete",
        "DELETE /v1/shop/orders/{id}/{revision}": "shop.orders.delete_by_revision",
        "POST /v1/shop/orders/{id}/cancel": "shop.orders.cancel",
        "POST /v1/shop/orders/{id}:verify-items": "shop.orders.verify_items",
        "POST /v1/shop/orders/{id}/gift_cards.json": "shop.orders.gift_cards.create",
        "GET /v1/shop/orders/{id}/status": "shop.orders.get_status",
        "GET /v1/carts/{id}/json": "carts.get",
        "GET /v1/3d-models/{id}": "n3d_models.get",
        "GET /v1/tags/{id}": "tags.get_v1_tags_by_id",
        "GET /v1/tags/get/{id}": "tags.get.get",
    }

    assert names_of(project, {label: {} for label in expected}) == expected


SKIP = {"parameters": [{"name": "skip", "in": "query", "schema": NUMBER}]}


@pytest.mark.parametrize(
    ("keys", "name"),
    [
        (SKIP | {"x-pagination": {"items": "rows", "offset": "skip"}}, "books.list"),
        ({"x-ms-pageable": {"itemName": "rows", "nextLinkName": "onward"}}, "books.list"),
        ({"parameters": [{"name": "cursor", "in": "query", "schema": TEXT}]}, "books.list"),
        ({"operationId": "listBooks"}, "books.list"),
        ({}, "books.get"),
    ],
)
def test_a_listing_is_known_by_its_paging_or_its_id(project, keys, name):
    page = answering({"properties": {"rows": ROWS, "onward": TEXT, "next_cursor": TEXT}})

    assert names_of(project, {"GET /books": page | keys}) == {"GET /books": name}


@pytest.mark.parametrize(
    ("operation", "name"),
    [
        ({"x-fern-sdk-group-name": ["a", "bB"], "x-fern-sdk-method-name": "doIt"}, "a.b_b.do_it"),
        ({"x-speakeasy-group": "a.pets", "operationId": "listPets"}, "a.pets.list"),
        ({"x-speakeasy-name-override": "all", "tags": ["Zoo"]}, "zoo.all"),
        ({"operationId": "PetShops_ListAll"}, "pet_shops.list_all"),
        ({"operationId": "zoo.pets.find"}, "zoo.pets.find"),
        ({"operationId": "showEveryAnimal", "tags": ["zoo"]}, "zoo.show_every_animal"),
        ({"x-sdk-name": "mine.own", "x-speakeasy-group": "theirs"}, "mine.own"),
    ],
)
def test_names_that_the_document_states_are_kept(project, operation, name):
    assert names_of(project, {"GET /pets": operation}) == {"GET /pets": name}


def test_parameters_and_properties_take_other_generators_names(project):
    text = """
        swagger: "2.0"
        paths:
          /a:
            post:
              parameters:
                - {name: body, in: body, x-ms-client-name: all, schema: {$ref: pet.yaml}}
                - {name: $top, in: query, type: integer, x-ms-client-name: maxCount}
    """
    pet = """
        x-ms-client-name: Animal
        properties: {'@id': {x-fern-property-name: key}, type: {}, kind: {x-ms-client-name: type}}
    """

    adoption, major = adopted(project, {"api.yaml": text, "pet.yaml": pet})

    assert major.operations[0].parameters[0].sdk_name == "maxCount"
    assert major.schemas.components["pet"]["properties"]["@id"]["x-sdk-name"] == "key"
    assert adoption.action_count == 2


def listing(parameters, keys=None, response=None, **properties):
    queries = [{"name": name, "in": "query", "schema": own} for name, own in parameters.items()]
    schema = {"properties": {"rows": ROWS, **properties}}
    return {"parameters": queries, **answering(schema, **response or {}), **(keys or {})}


def said(schema, description):
    return schema | {"description": description}


LINK = {"headers": {"Link": {"schema": TEXT, "example": '<a>; rel="next"'}}}
FERN = {"cursor": "$request.at", "next_cursor": "$response.then", "results": "$response.rows"}
SPEAKEASY = {
    "inputs": [{"name": "at", "type": "cursor"}],
    "outputs": {"nextCursor": "$.rows[-1].id"},
}
PAGINGS = {
    "a token": (
        listing({"pageToken": TEXT}, meta={"properties": {"nextPageToken": TEXT}}),
        {"cursor": "pageToken", "next": "meta.nextPageToken"},
    ),
    "a URL beside a cursor": (
        listing({"cursor": TEXT}, next=TEXT | {"format": "uri"}),
        {"next_link": "next"},
    ),
    "a link header": (listing({}, response=LINK), {"link_header": True}),
    "the last id": (
        listing({"after_id": TEXT}, has_more=FLAG),
        {"cursor": "after_id", "item_id": "id", "has_more": "has_more"},
    ),
    "an offset": (listing({"skip": NUMBER, "limit": NUMBER}, total=NUMBER), {"offset": "skip"}),
    "pages from 0": (
        listing({"page": NUMBER | {"default": 0}}, totalPages=NUMBER),
        {"page": "page", "first_page": 0, "total_pages": "totalPages"},
    ),
    "Fern's": (
        listing({"at": TEXT}, {"x-fern-pagination": FERN}, then=TEXT),
        {"cursor": "at", "next": "then"},
    ),
    "Speakeasy's": (
        listing({"at": TEXT}, {"x-speakeasy-pagination": SPEAKEASY}),
        {"cursor": "at", "item_id": "id"},
    ),
    "Azure's": (
        listing({}, {"x-ms-pageable": {"nextLinkName": "on", "itemName": "rows"}}, on=TEXT),
        {"next_link": "on"},
    ),
    "a vendor's key that names nothing": (listing({}, {"x-fern-pagination": FERN}), None),
    "a `next` that may be a URL": (listing({"cursor": TEXT}, next=TEXT), None),
    "a cursor that may be an echo": (listing({"cursor": TEXT}, cursor=TEXT), None),
    "an `after` that may be a time": (listing({"after": TEXT}, has_more=FLAG), None),
    "an id that may be a filter": (listing({"after_id": TEXT}), None),
    "pages from who knows where": (listing({"page": NUMBER | {"minimum": 0}}), None),
    "an offset from 1": (listing({"offset": NUMBER | {"default": 1}, "limit": NUMBER}), None),
    "a list beside the real one": (
        listing({"cursor": TEXT}, next_cursor=TEXT, result={"properties": {"hits": ROWS}}),
        None,
    ),
    "two cursors": (
        listing({"cursor": TEXT, "marker": TEXT}, next_marker=TEXT),
        {"cursor": "marker", "next": "next_marker"},
    ),
    "a cursor that is said to be an echo": (
        listing({"cursor": TEXT}, cursor=said(TEXT, "The current one, not the next.")),
        None,
    ),
    "a flag for text that was cut": (
        listing({"marker": TEXT}, next_marker=TEXT, is_truncated=said(FLAG, "Texts were cut.")),
        {"cursor": "marker", "next": "next_marker"},
    ),
    "an id that leads back": (
        listing({"after_id": said(TEXT, "Newer ones.")}, has_more=FLAG),
        None,
    ),
    **{
        f"an offset that is {text}": (
            listing({"offset": said(NUMBER, text), "limit": NUMBER}),
            None,
        )
        for text in ("in pages", "an id", "a timestamp", "1-based")
    },
    "a first page in dispute": (
        listing({"page": said(NUMBER, "Zero-based.") | {"default": 1}}),
        None,
    ),
    "a count that may be of items": (
        listing({"page": NUMBER | {"default": 1}}, page_count=NUMBER),
        {"page": "page"},
    ),
    "two lists": (listing({"page": NUMBER | {"default": 1}}, others=ROWS), None),
}


@pytest.mark.parametrize("case", PAGINGS)
def test_paging_is_guessed_only_where_the_document_supports_it(project, case):
    operation, expected = PAGINGS[case]

    [loaded] = major_of(project, {"GET /things": operation}).operations

    assert loaded.node.get("x-pagination") == (expected and {"items": "rows", **expected})


def test_a_list_that_got_no_paging_is_announced(project):
    operation = listing({"cursor": TEXT}, next=TEXT)

    adoption, _ = adopted(project, {"api.yaml": f"{HEAD}paths: {{/things: {{get: {operation}}}}}"})

    [text] = [found.text for found in adoption.announcements if found.topic == "SDKs"]
    assert "`GET /things`" in text
