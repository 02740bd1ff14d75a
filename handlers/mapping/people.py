from generated.v1 import models
from handlers.core.social.people import Person


def person(found: Person) -> models.Person:
    return models.Person(id=found.id, name=found.name, platform=found.platform)
