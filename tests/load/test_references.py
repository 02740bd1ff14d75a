import pytest

from tests.load.documents import PETS
from tests.support.projects import Project
from tests.support.schemas import echo, echo_document, record, ref


def test_many_files_become_one_document(project):
    document = project.write(PETS).generate().document()

    schemas = document["components"]["schemas"]
    assert {"Animal", "Cat", "Dog"} <= schemas.keys()
    assert schemas["Animal"]["discriminator"]["mapping"]["dog"] == "#/components/schemas/Dog"
    assert document["info"]["version"] == "1.10"
    assert ".yaml" not in str(document)


def test_a_mapping_into_another_file_picks_the_model(project):
    generated = project.write(PETS).generate()

    request = generated.received("POST", "/pets?limit=2", json={"kind": "dog"})

    assert (type(request.body), request.limit) == (generated.models.Dog, 2)


def test_a_whole_section_may_live_in_another_file(project):
    document = echo_document(ref("Pet")) | {"components": {"schemas": {"$ref": "all.json"}}}
    everything = {"Pet": record(tag={"$ref": "#/Tag"}), "Tag": record(name={"type": "string"})}
    generated = project.spec(document).write({"spec/v1/all.json": everything}).generate()

    request = generated.received("POST", "/echo", json={"tag": {"name": "x"}})

    assert request.body.tag == generated.models.Tag(name="x")


@pytest.mark.parametrize("identity", [{}, {"$id": "https://example.com/tree"}])
def test_a_pasted_schema_may_mean_itself_by_its_references(project, identity):
    tree = record(size={"$ref": "#/$defs/Size"}, child={"$ref": "#"})
    tree |= {"$defs": {"Size": {"$ref": "#/$defs/Whole"}, "Whole": {"type": "integer"}}, **identity}
    client = project.spec(echo_document(tree)).generate().client(echo)

    assert client.post("/echo", json={"child": {"size": 1}}).json == {"child": {"size": 1}}
    assert client.post("/echo", json={"child": {"size": "1"}}).json["field"] == "child.size"


def test_files_with_the_same_name_stay_apart(project):
    pair = record(a={"$ref": "a/Item.json"}, b={"$ref": "b/Item.json"})
    items = {f"spec/v1/{n}/Item.json": record(n, **{n: {"type": "string"}}) for n in "ab"}
    client = project.spec(echo_document(pair)).write(items).generate().client(echo)

    body = {"a": {"a": "x"}, "b": {"b": "y"}}
    assert client.post("/echo", json=body).json == body


@pytest.mark.parametrize(
    "target",
    [
        "https://example.invalid/pet.json",
        "//example.invalid/pet.json",
        "../../../outside.json",
        "link.json",
        "{tmp}/outside.json",
        "file://{tmp}/outside.json",
    ],
)
def test_nothing_outside_the_project_is_read(tmp_path, target):
    target = target.format(tmp=tmp_path)
    (tmp_path / "outside.json").write_text("{}")
    project = Project(tmp_path / "project").spec(echo_document({"$ref": target}))
    (project.root / "spec/v1/link.json").symlink_to(tmp_path / "outside.json")

    messages = {error.message for error in project.errors()}

    assert messages == {f"The reference `{target}` is outside the project."}


@pytest.mark.parametrize(
    "components",
    [
        {"A": ref("A")},
        {"A": {"allOf": [ref("B")]}, "B": {"oneOf": [ref("A"), {"type": "string"}]}},
        {"A": ref("S0"), **{f"S{n}": ref(f"S{n + 1}") for n in range(150)}, "S150": {}},
    ],
)
def test_a_schema_defined_only_by_itself_is_refused(project, components):
    errors = project.spec(echo_document(ref("A"), **components)).errors()

    assert {error.rule for error in errors} == {"loop"}


def test_a_path_item_that_includes_itself_is_refused(project):
    [error] = project.spec("paths: {/a: {$ref: '#/paths/~1a'}}").errors()

    assert "includes itself" in error.message
