import textwrap

import pytest

from apivow.project.new_major import start_major
from tests.load.documents import PETS

SPEC = """
    tags: [{name: a}, {name: b}, {name: c}]
    paths:
      /pets:
        parameters: [&debug {name: debug, in: query, schema: {type: boolean}}]
        get: {summary: List, tags: [a], responses: {200: {description: Done}}}
      /toys:
        get: {parameters: [*debug], responses: {200: {description: Done}}}
    components: {schemas: {Id: {type: integer}}}
"""
OVERLAY = "spec/v1/overlay.yaml"


def overlaid(project, actions, path=OVERLAY):
    text = "overlay: 1.1.0\nactions:\n" + textwrap.dedent(actions).lstrip("\n")
    return project.write({path: text})


def document_of(project, major="v1"):
    return project.load().contract.majors[major].document


def test_actions_merge_append_replace_copy_and_remove_in_order(project):
    actions = """
        - {target: "$.paths['/pets'].get", update: {summary: All, tags: [b], deprecated: true}}
        - {target: "$.paths['/pets'].get.tags", update: c}
        - {target: "$..[?@.name == 'debug' && @.in == 'query'].schema.type", update: string}
        - {target: "$.paths['/toys'].get.parameters[0]", update: {name: trace}}
        - {target: "$.tags[0,1,0]", remove: true}
        - {target: $.paths, update: {/cats: {}}}
        - {target: "$.paths['/cats']", copy: "$.paths['/pets']"}
        - {target: "$.paths['/cats'].get.summary", update: Cats}
    """

    document = document_of(overlaid(project.spec(SPEC), actions))

    pets, toys, cats = document["paths"].values()
    assert (pets["get"]["summary"], cats["get"]["summary"]) == ("All", "Cats")
    assert pets["get"]["tags"] == cats["get"]["tags"] == ["a", "b", "c"]
    assert pets["parameters"] == [{"name": "debug", "in": "query", "schema": {"type": "string"}}]
    assert toys["get"]["parameters"][0]["name"] == "trace"
    assert document["tags"] == [{"name": "c"}]


def test_lookups_see_what_earlier_actions_did(project):
    actions = """
        - {target: "$..[?@.name == 'debug']", update: {description: First}}
        - {target: "$.paths['/toys']", remove: true}
        - {target: "$..[?@.name == 'debug']", copy: "$..[?@.name == 'debug']"}
        - {target: "$..[?@.name == 'a'].name", update: z}
        - {target: "$..[?@.name == 'z']", remove: true}
        - {target: $.tags, update: {name: b}}
        - {target: "$..[?@.name == 'c']", update: {name: b}}
        - {target: "$.paths['/pets'].get", update: {parameters: [{name: b, in: query}]}}
        - {target: "$..[?@.name == 'b']", update: {description: Last}}
    """

    document = document_of(overlaid(project.spec(SPEC), actions))

    assert document["tags"] == [{"name": "b", "description": "Last"}] * 3
    assert document["paths"]["/pets"]["get"]["parameters"][0]["description"] == "Last"


def test_a_blank_overlay_is_an_error(project):
    assert "has no `actions`" in project.spec(SPEC).write({OVERLAY: ""}).errors()[0].message


def test_an_error_points_to_the_file_that_said_it(project):
    actions = """
        - target: $.components.schemas.Id
          update:
            maximum: high
        - target: $.components.schemas
          update:
            Other:
              $ref: '#/components/schemas/Nope'
    """

    errors = overlaid(project.spec(SPEC.replace("integer", "intger")), actions).errors()

    assert [(str(error.position), error.excerpt[:10]) for error in errors] == [
        ("spec/v1/openapi.yaml:10", "components"),
        (f"{OVERLAY}:5", "maximum: h"),
        (f"{OVERLAY}:9", "$ref: '#/c"),
    ]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("{target: $.paths.nope, remove: true}", "`$.paths.nope` matches nothing"),
        ("{target: $.info.x-logo, remove: true}", "is not a JSONPath"),
        ("{target: $, remove: true}", "cannot be removed"),
        ("{target: $, update: 1}", "is an object, so it cannot be updated with a scalar"),
        ("{target: $, update: {tags: {name: d}}}", "`$['tags']` is an array"),
        ("{target: $.paths.*.*, update: {}}", "both an array and an object"),
        ("{target: $.info}", "exactly one of"),
        ("{target: $.info, updates: {}, remove: true}", "`updates` does not belong here"),
        ("{target: $.info, copy: $.paths.*}", "matches 2"),
        ("{update: {}}", "has no `target`"),
    ],
)
def test_an_action_that_cannot_be_honoured_is_refused(project, action, message):
    [error] = overlaid(project.spec(SPEC), f"- {action}").errors()

    assert (str(error.position), message in error.message) == (f"{OVERLAY}:3", True)


@pytest.mark.parametrize(("extends", "count"), [("./openapi.yaml", 0), ("../v2/openapi.yaml", 1)])
def test_an_overlay_extends_only_its_own_document(project, extends, count):
    project.spec(SPEC).write({OVERLAY: f"{{overlay: 1.0.0, extends: {extends}, actions: []}}"})

    assert len(project.errors()) == count


def test_targets_see_through_other_files_and_leave_other_majors_alone(project):
    actions = """
        - target: $.paths['/pets'].post.parameters[?@.name == 'limit']
          update: {required: true}
        - target: $..properties.lives
          update: {$ref: '#/components/schemas/Lives'}
        - target: $.components.schemas
          update: {Lives: {maximum: 9}}
        - {target: $.components..required, update: name}
    """
    kinds = PETS["spec/shared/kinds.yaml"].replace('"#/Cat"', '"my%20pet.yaml"')
    other = "openapi: 3.1.0\ncomponents: {schemas: {Cat: {$ref: '../shared/kinds.yaml#/Cat'}}}"
    project.write(PETS | {"spec/shared/kinds.yaml": kinds, "spec/v2/openapi.yaml": other})
    overlaid(project, actions)

    first, second = (document_of(project, name)["components"] for name in ("v1", "v2"))

    assert first["parameters"]["Limit"]["required"] is True
    assert first["schemas"]["Cat"]["properties"]["lives"]["$ref"] == "#/components/schemas/Lives"
    assert first["schemas"]["Cat"]["required"] == ["kind", "name"]
    assert second["schemas"]["Cat"]["required"] == ["kind"]


def test_a_surface_has_an_overlay_too(project):
    project.spec("paths: {}", versions="surfaces: {admin: {prefix: /admin}}")
    project.write({"spec/admin/openapi.yaml": project.read("spec/v1/openapi.yaml")})
    overlaid(project, "- {target: $.info.title, update: Admin}", "spec/admin/overlay.yaml")

    assert [major.title for major in project.load().contract.majors.values()] == ["Test", "Admin"]


@pytest.mark.parametrize(
    "action",
    ["{target: $.info.version, update: 1.4.0}", "{target: $.info, update: {version: 1.4.0}}"],
)
def test_the_next_major_takes_the_overlay_along(project, action):
    overlaid(project.spec(SPEC), f"- {action}\n- {{target: $.info.title, update: Shop}}")

    major = start_major(project.root, project.load().contract, None)

    assert (major.title, major.version) == ("Shop", "2.0.0")
