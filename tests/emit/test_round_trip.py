"""Whatever a schema declares or allows reaches the handler, comes back, and nothing else does.

APIVOW_SCHEMAS says how many schemas to draw, and APIVOW_SEED which.
"""

import gc
import json
import os
import shutil
from functools import cached_property, partial, reduce
from operator import getitem

import pytest
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from apivow.common.memory import gc_paused
from apivow.contract.nodes import cached_by_id
from apivow.contract.validators import Validators
from apivow.contract.views import View
from apivow.ir.api import apis_of
from apivow.ir.shapes.model import Record
from apivow.runtime.values.fits import Choices
from apivow.runtime.values.lazy import new_adapter
from apivow.runtime.values.unions import built
from tests.support.drawn_schemas import Family, likely_value
from tests.support.drivers import python_package
from tests.support.judge import Judge, only, paths
from tests.support.projects import Project
from tests.support.schemas import echo_path, record, ref
from tests.support.servers import serving_app

SCHEMAS = int(os.environ.get("APIVOW_SCHEMAS", "100"))
BATCH, VALUES = 50, 4
HIDING = ("readOnly", "writeOnly")
PYTHON_SDK = {"pyproject.toml": "[tool.apivow]\ntypescript_sdk = false\n"}


def valid_values(rng, family, judge):
    components = family.plain_components()
    found = {}
    for _ in range(6 * VALUES):
        value = likely_value(rng, [family.root], components)
        if judge.is_valid(family.root, value):
            found[json.dumps(value)] = value
        if len(found) == VALUES:
            break
    return found.values()


def is_stable(family, judge, value):
    """Taking a key out can change which branches apply, and so what is declared."""
    for hiding in HIDING:
        verdict = judge.verdict(family.root, value, hiding)
        for wanted in (verdict.kept, paths(value).keys() - verdict.hidden):
            less = only(value, wanted.__contains__)
            if not judge.is_valid(family.root, less):
                return False
            if not verdict.kept <= judge.verdict(family.root, less, hiding).kept:
                return False
    return True


def only_overlaps(family, judge, value):
    """Whether losing its undeclared keys does no more than make it fit further branches."""

    def relaxed(schema):
        if isinstance(schema, dict) and "oneOf" in schema:
            schema["allOf"] = [*schema.get("allOf", ()), {"anyOf": schema.pop("oneOf")}]
        return schema

    verdicts = [judge.verdict(family.root, value, hiding) for hiding in HIDING]
    if any(verdict.hidden for verdict in verdicts):
        return False
    components = json.loads(json.dumps(family.plain_components()), object_hook=relaxed)
    return Judge(components).is_valid(family.root, only(value, verdicts[0].kept.__contains__))


def faults(verdict, sent, got):
    before, after = paths(sent), paths(got)
    lost = [f"lost {path}" for path in verdict.kept if path not in after]
    changed = [f"changed {path}" for path in after if before.get(path) != after[path]]
    leaked = [f"leaked {path}" for path in verdict.hidden | verdict.undeclared if path in after]
    return lost + changed + leaked


class BothWays(View):
    """What a service stores has its `readOnly` and its `writeOnly` properties."""

    def _hide(self, result, hidden):
        pass


class Service:
    """Each operation takes a schema's value in a box, notes it, and answers with it."""

    def __init__(self, folder, families):
        schemas = {name: s for family in families for name, s in family.components.items()}
        operations = {}
        for family in families:
            schemas[f"{family.name}Box"] = record("value", value=family.root)
            operations[f"/{family.name}"] = path = echo_path(ref(f"{family.name}Box"))
            path["post"]["x-sdk-name"] = family.name.lower()
        document = {"paths": operations, "components": {"schemas": schemas}}
        self.project = Project(folder).write(PYTHON_SDK).spec(document)
        self.generated = self.project.generate()
        self.package = python_package(self.generated)
        self.received = self.stored = self.declared = self.returned = self.response = None

    def handle(self, request, _context):
        self.received = request.body.model_dump(mode="json", warnings="error")["value"]
        name = type(request.body).__name__
        if not name.endswith("Input"):
            return request.body
        model = getattr(self.generated.models, name.removesuffix("Input"))
        validator = new_adapter(model).validator
        answer = built(validator, {"value": self.stored}, Choices(self._accepts))
        is_valid, declared = partial(self._accepts, model), {"value": self.declared}
        if not is_valid(answer.model_dump(mode="json")) and is_valid(declared):
            # The model has room for only some undeclared keys, and those alone make it invalid.
            answer = built(validator, declared, Choices(self._accepts))
        self.returned = answer.model_dump(mode="json")["value"]
        return answer

    @cached_property
    def _model_schemas(self):
        (api,) = apis_of(self.project.load().contract).values()
        schemas = {n: s.schemas for s, n in api.shapes.names.items() if isinstance(s, Record)}
        view = BothWays(api.major.schemas, "response")
        validators = Validators(view.schemas)
        return schemas, cached_by_id(lambda schema: validators.validator(view.of(schema)))

    def _accepts(self, model, value):
        """Stands in for a handler's author, who knows which member of a union to answer with."""
        schemas, validator = self._model_schemas
        return all(validator(schema).is_valid(value) for schema in schemas[model.__name__])

    def faults(self, family, judge, value, client, sdk):
        inward, outward = (judge.verdict(family.root, value, hiding) for hiding in HIDING)
        self.received, self.stored, self.returned = None, value, value
        self.declared = only(value, outward.kept.__contains__)
        response = client.post(f"/{family.name}", json={"value": value})
        if response.status_code != 400 and not is_stable(family, judge, value):
            # There may be no response that is both valid and free of what must be withheld.
            found = faults(inward, value, self.received)
            if response.status_code == 200:
                shown = paths(response.json()["value"]).keys()
                found += [f"response: leaked {path}" for path in outward.hidden & shown]
            elif only_overlaps(family, judge, value):
                found.append(f"{response.status_code} {response.text}")
            return found
        if response.status_code != 200:
            return [f"{response.status_code} {response.text}"]
        if judge.is_valid(family.root, self.returned):
            # The handler's model may have left out the key that kept a wider branch from applying.
            returned = judge.verdict(family.root, self.returned, "writeOnly")
            outward = outward._replace(undeclared=outward.undeclared & returned.undeclared)
        answer = response.json()["value"]
        found = [f"request: {fault}" for fault in faults(inward, value, self.received)]
        found += [f"response: {fault}" for fault in faults(outward, self.stored, answer)]
        try:
            result = getattr(sdk.echo, family.name.lower())(value=value)
            read = result.model_dump(mode="json")["value"]
        except (ValueError, TypeError, self.package.ApiError) as error:
            return [*found, f"SDK: {error!r}"]
        sent = json.loads(self.response.request.content)["value"]
        unsent = paths(value).keys() - paths(sent).keys()
        if unsent and all(reduce(getitem, path, value) is None for path in unsent):
            # The SDK may take None for absent, and a wider branch may fit without that null.
            still = judge.verdict(family.root, sent, "readOnly").undeclared
            inward, outward = (
                v._replace(undeclared=v.undeclared & still) for v in (inward, outward)
            )
        found += [f"SDK request: {fault}" for fault in faults(inward, value, self.received)]
        answer = self.response.json()["value"]
        found += [f"SDK response: {fault}" for fault in faults(outward, value, answer)]
        if paths(read) != paths(answer):
            found.append(f"SDK response: {read} for {answer}")
        return found


def round_trips(service, drawn):
    """For each value, what went wrong."""
    with (
        serving_app(service.generated.app(service.handle)) as client,
        service.package.Client(str(client.base_url), max_retries=0, http_client=client) as sdk,
    ):
        client.event_hooks["response"].append(partial(setattr, service, "response"))
        for family, rng in drawn:
            judge = Judge(family.plain_components())
            for value in valid_values(rng, family, judge):
                found = service.faults(family, judge, value, client, sdk)
                yield found and f"{found}\n{json.dumps(value)}\n{json.dumps(family.components)}"


@pytest.mark.slow
def test_nothing_is_lost_and_nothing_leaks(tmp_path):
    drawn = []

    # Generation is what costs, so the schemas are gathered first, and many share a project.
    @seed(os.environ.get("APIVOW_SEED", "0"))
    @settings(max_examples=SCHEMAS, phases=[Phase.generate])
    @given(st.randoms(use_true_random=True))
    def draw(rng):
        drawn.append((Family(rng, f"S{len(drawn)}"), rng))

    draw()
    outcomes = []
    for start in range(0, len(drawn), BATCH):
        batch = drawn[start : start + BATCH]
        with gc_paused():
            service = Service(tmp_path / str(start), [family for family, _ in batch])
            outcomes += (found := list(round_trips(service, batch)))
            gc.collect()
        print(
            f"{start + len(batch)} schemas, {len(outcomes)} values", *filter(None, found), sep="\n"
        )
        shutil.rmtree(service.project.root)

    wrong = sorted(filter(None, outcomes), key=len)
    assert len(wrong) == 0, f"The shortest:\n{wrong[0]}"
    assert len(outcomes) > 2 * len(drawn) == 2 * SCHEMAS
