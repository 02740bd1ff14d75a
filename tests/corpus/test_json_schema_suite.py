"""The JSON Schema Test Suite, as request bodies."""

import json

from tests.support.schemas import echo_path


def test_bodies_are_judged_as_the_suite_says(corpus, project):
    files = sorted((corpus / "json-schema").glob("*.json"))
    groups = [group for file in files for group in json.loads(file.read_bytes())]
    for index, group in enumerate(groups):
        project.write({f"spec/v1/{index}.json": json.dumps(group["schema"])})
    paths = {f"/{index}": echo_path({"$ref": f"{index}.json"}) for index in range(len(groups))}
    generated = project.spec({"paths": paths}).generate()
    received = []
    client = generated.client(lambda request, _: received.append(request) or request.body)

    wrong, exempt, total = [], 0, 0
    for index, group in enumerate(groups):
        for case in group["tests"]:
            received.clear()
            body = json.dumps(case["data"])
            response = client.post(f"/{index}", body=body, content_type="application/json")
            total += 1
            assert received or response.status_code == 400
            if case["valid"] and not received and _is_refused_as_no_object(group, response):
                exempt += 1
            elif bool(received) != case["valid"]:
                wrong.append((group["description"], case["description"], response.text))

    print(f"{total} cases; {exempt} refused by the rule on untyped objects")
    assert total
    assert wrong == []
    assert project.lint_findings() == ""


def _is_refused_as_no_object(group, response):
    has_properties = '"properties"' in json.dumps(group["schema"])
    return has_properties and 'is not of type "object"' in response.json["detail"]
