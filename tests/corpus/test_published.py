"""What is published for real documents is valid, and promises what they do."""

from datetime import date

from openapi_spec_validator import OpenAPIV31SpecValidator

from apivow.compat import compare_documents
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
