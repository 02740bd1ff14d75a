"""Schemas and values drawn at random, and a validator that apivow does not use."""

from jsonschema import Draft202012Validator

NAMES = ["a", "b", "c", "xa"]
SCALARS = [None, True, False, -1, 0, 1, 2, 3, 4, 6, 0.5, 1.5, 2.25, "", "a", "b", "ab", "abc", "1"]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
PATTERNS = ["^a", "b$", "^[a-c]+$", "^.{2}$", r"\d", "^x", "^(a|ab)$", "^(?!a)"]
REF = {"$ref": "#/components/schemas/Named"}


def value(random, depth=2):
    kind = random.randrange(4) if depth else 0
    if kind == 2:
        return [value(random, depth - 1) for _ in range(random.randrange(4))]
    if kind == 3:
        names = random.sample([*NAMES, "z"], random.randrange(4))
        return {name: value(random, depth - 1) for name in names}
    return random.choice(SCALARS)


def keywords(random, depth):
    def inner():
        return schema(random, depth - 1)

    def member():
        return dict(REF) if random.random() < 0.15 else inner()

    def some(items, most=2):
        return random.sample(items, random.randint(1, most))

    def size(*names):
        return {random.choice(names): random.randrange(4)}

    flat = [
        lambda: {"type": random.choice(TYPES)},
        lambda: {"type": some(TYPES, 3)},
        lambda: {"enum": [value(random, 1) for _ in range(random.randint(1, 3))]},
        lambda: size("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
        lambda: {"multipleOf": random.choice([0.5, 1, 1.5, 2, 3])},
        lambda: size("minLength", "maxLength", "minItems", "maxItems"),
        lambda: size("minProperties", "maxProperties"),
        lambda: {"pattern": random.choice(PATTERNS)},
        lambda: {"required": some(NAMES)},
        lambda: {"uniqueItems": True},
        lambda: {"dependentRequired": {random.choice(NAMES): some(NAMES)}},
    ]
    nested = [
        lambda: {"type": "object", "properties": {name: member() for name in some(NAMES, 3)}},
        lambda: {"properties": {name: member() for name in some(NAMES)}},
        lambda: {random.choice(["additionalProperties", "unevaluatedProperties"]): member()},
        lambda: {"patternProperties": {random.choice(PATTERNS): member()}},
        lambda: {"propertyNames": inner()},
        lambda: {random.choice(["items", "items", "unevaluatedItems"]): member()},
        lambda: {"prefixItems": [member() for _ in range(random.randint(1, 2))]},
        lambda: {"contains": inner(), **size("minContains", "maxContains")},
        lambda: {random.choice(["anyOf", "oneOf"]): [inner() for _ in range(random.randint(2, 3))]},
        lambda: {random.choice(["allOf", "anyOf", "oneOf"]): [inner(), inner()]},
        lambda: {"not": inner()},
        lambda: {"if": inner(), random.choice(["then", "else"]): inner()},
        lambda: {"dependentSchemas": {random.choice(NAMES): inner()}},
    ]
    return random.choice(flat + nested * 2 if depth > 0 else flat)()


def schema(random, depth):
    if random.random() < 0.08:
        return random.random() < 0.5
    return {k: v for _ in range(random.randint(1, 3)) for k, v in keywords(random, depth).items()}


def judge(root, named):
    return Draft202012Validator({"allOf": [root], "components": {"schemas": {"Named": named}}})
