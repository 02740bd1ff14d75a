"""What is published for real documents is valid, and promises what they do."""

from datetime import date

from openapi_spec_validator import OpenAPIV31SpecValidator

from apivow.compat import compare_documents
from apivow.contract.validators import Validators
from apivow.ir.api import apis_of
from apivow.load import load_document
from apivow.load.files import Folder


def test_the_published_document_is_valid_and_breaks_nothing(document, project):
    project.write({f"spec/v1/openapi{document.suffix}": document.read_bytes()})
    published = project.generate().document()
    errors = OpenAPIV31SpecValidator(published).iter_errors()
    assert [error.message[:300] for error in errors] == []

    written = project.load().contract.majors["v1"]
    read_back = load_document(Folder(project.root), "generated/v1/openapi.json").major
    findings = compare_documents(written, read_back, date.today(), 2**24)
    assert [each.message for each in findings if each.fails] == []


def test_every_example_is_valid(document, project):
    project.write({f"spec/v1/openapi{document.suffix}": document.read_bytes()})
    api = apis_of(project.load().contract)["v1"]
    operations = api.major.operations
    sent = [it for op in operations for it in (*op.parameters, *op.request_contents)]
    sent = [it for it in sent if api.major.schemas.types(it.schema)]  # Not `enum: []`.
    received = [it for op in operations for it in op.response_contents if it.kind == "json"]
    for view, examples, items in (
        (api.requests, api.request_examples, sent),
        (api.responses, api.response_examples, received),
    ):
        # One validator for all, as each would compile every schema that it refers to.
        every = {"prefixItems": [view.of(item.schema) for item in items] or [True]}
        validator = Validators(view.schemas).validator(api.major.document.derive(every))
        errors = validator.iter_errors([examples.of(item.schema) for item in items])
        assert [str(items[error.instance_path[0]].position) for error in errors] == []
