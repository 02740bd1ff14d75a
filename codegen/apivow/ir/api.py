"""A major with all that follows from it in every language. Each part is worked out once."""

from functools import cached_property

from apivow.contract.model import Contract, Major, Operation, Parameter, Response
from apivow.contract.views import View
from apivow.ir.error_bodies import ErrorBodies
from apivow.ir.examples import Examples
from apivow.ir.shapes.major import MajorShapes
from apivow.ir.unpublished import private_entries, public_registries


class Api:
    def __init__(self, major: Major, contract: Contract) -> None:
        self.major = major
        self.contract = contract
        self.requests = View(major.schemas, "request")
        self.responses = View(major.schemas, "response")
        self.private_entries = private_entries(contract)
        self.public_registries = public_registries(contract.registries, self.private_entries)
        self.request_examples = Examples(
            self.requests, self.private_entries, document=major.document
        )
        self.response_examples = Examples(
            self.responses, self.private_entries, document=major.document
        )
        self.handled = [op for op in major.operations if op.needs_handler]

    @cached_property
    def shapes(self) -> MajorShapes:
        return MajorShapes(self.major)

    @cached_property
    def error_bodies(self) -> ErrorBodies:
        return ErrorBodies(self.major, self.response_examples)

    def results(self, operation: Operation) -> list[tuple[Response, list[Parameter]]]:
        """The responses that a handler returns rather than raises, with the headers it sets."""
        bodies = self.error_bodies
        raised = bodies.declared(operation) if self.contract.registries.http_errors else {}
        named = self.contract.headers
        versions = {named.api_version.lower(), named.server_version.lower()}
        results = []
        for response in operation.responses:
            headers = [header for header in response.headers if header.name.lower() not in versions]
            if headers or raised.get(response.status, False) is not bodies.usual:
                results.append((response, headers))
        return results


def apis_of(contract: Contract) -> dict[str, Api]:
    return {name: Api(major, contract) for name, major in contract.majors.items()}
