"""Holds recorded HTTP responses to an OpenAPI document: check_responses.py openapi.yaml <RECORDS

A record is one line of JSON, {method, path, status, headers, size[, request]}, and then `size` bytes of body; -1 stands
for a body that was not kept. `headers` has a NUL after each line. A JSON request that succeeded is checked too.
"""
import json
import re
import sys
from typing import Any, BinaryIO, Iterator, Optional

try:
    import jsonschema
    import yaml
except ImportError as missing:
    sys.exit(f"{missing}: install python3-yaml and python3-jsonschema, or set ALIGND_TEST_OPENAPI=off")

Node = dict[str, Any]
KEPT_ITEMS = 8
MOST_REPORTS = 10


def shape(value: Any) -> Any:
    """What a schema can tell apart, short of exact numbers and free text."""
    if isinstance(value, dict):
        return tuple((key, shape(member)) for key, member in value.items())
    if isinstance(value, list):
        return (min(len(value), KEPT_ITEMS), frozenset(map(shape, value)))
    if isinstance(value, str):
        return value if len(value) < 2 else str
    return value if value is None else (type(value), value > 0, value < 0)


def thinned(value: Any) -> Any:
    """jsonschema is slow, so a long array keeps its first items and one of each further shape."""
    if isinstance(value, dict):
        return {key: thinned(member) for key, member in value.items()}
    if not isinstance(value, list):
        return value
    return [thinned(item) for item in value[:KEPT_ITEMS] + list({shape(i): i for i in value[KEPT_ITEMS:]}.values())]


def merged(parts: list[Node]) -> Node:
    """One object schema with the members of all."""
    whole: Node = {"required": [], "properties": {}}
    for part in parts:
        whole = {**whole, **part, "required": whole["required"] + part.get("required", []),
                 "properties": {**whole["properties"], **part["properties"]}}
    return whole


def usual_form(fields: Node) -> Node:
    """The server takes null for an absent field, and a choice in any case."""
    return {name: value.lower() if isinstance(value, str) else value
            for name, value in fields.items() if value is not None}


def rough_number(text: str) -> float:
    """The contract bounds real numbers by 0 and 1 only, so answers that differ in their timings are checked once."""
    value = float(text)
    return value if value in (0, 1) else -0.5 if value < 0 else 0.5 if value < 1 else 1.5


def refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


class Contract:
    def __init__(self, path: str) -> None:
        with open(path, encoding="utf-8") as file:
            self.document = yaml.load(file, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        templates = sorted(self.document["paths"], key=lambda template: template.count("{"))
        self.patterns = [(re.compile(re.sub(r"\\{\w+\\}", "[^/]+", re.escape(each))), each) for each in templates]
        self.validators: dict[int, Any] = {}
        self.passed: set[tuple[int, str]] = set()

    def resolve(self, node: Node) -> Node:
        while "$ref" in node:
            names, node = node["$ref"].split("/")[1:], self.document
            for name in names:
                node = node[name]
        return node

    def inline(self, node: Any) -> Any:
        """Without references, and closed: the contract allows later members, but here one it lacks is a fault."""
        if not isinstance(node, dict):
            return [self.inline(item) for item in node] if isinstance(node, list) else node
        node = {key: self.inline(member) for key, member in self.resolve(node).items()}
        node = merged(node["allOf"]) if "allOf" in node else node
        return {"additionalProperties": False, **node} if "properties" in node else node

    def operation(self, method: str, target: str) -> Optional[Node]:
        path = target.split("?")[0]
        item = next((self.document["paths"][each] for pattern, each in self.patterns if pattern.fullmatch(path)), {})
        return item.get("get" if method == "HEAD" else method.lower())

    def check_value(self, schema: Node, value: Any, what: str) -> Iterator[str]:
        schema = self.resolve(schema)
        if "discriminator" in schema and isinstance(value, dict):
            choice = schema["discriminator"]["mapping"].get(value.get(schema["discriminator"]["propertyName"]))
            schema = self.resolve({"$ref": choice}) if choice else schema
        value = thinned(value)
        key = (id(schema), repr(value))
        if key in self.passed:
            return
        if id(schema) not in self.validators:
            self.validators[id(schema)] = jsonschema.Draft202012Validator(self.inline(schema))
        flaw = jsonschema.exceptions.best_match(self.validators[id(schema)].iter_errors(value))
        if flaw:
            yield f"{what} at /{'/'.join(map(str, flaw.absolute_path))}: {flaw.message[:300]}"
        else:
            self.passed.add(key)

    def check_body(self, media_type: str, schema: Node, body: bytes) -> Iterator[str]:
        try:
            if media_type.endswith("json"):
                value = json.loads(body.decode(), parse_float=rough_number, parse_constant=refuse_constant)
                yield from self.check_value(schema, value, "body")
            elif media_type == "text/event-stream":
                for data in re.findall(r"^data: ?(.*)$", body.decode(), re.MULTILINE):
                    yield from self.check_value(schema["x-data"], json.loads(data), "event")
        except ValueError as flaw:
            yield f"the body is not JSON: {flaw}"

    def check_request(self, operation: Node, text: str) -> Iterator[str]:
        media = self.resolve(operation.get("requestBody", {})).get("content", {}).get("application/json")
        if media and text.startswith("{"):
            yield from self.check_value(media["schema"], json.loads(text, object_hook=usual_form), "accepted request")

    def expected_response(self, operation: Optional[Node], record: Node) -> Optional[Node]:
        shared = self.document["components"]["responses"]
        if operation:
            status = str(record["status"])
            return operation["responses"].get(status) or operation["responses"].get(f"{status[0]}XX")
        if record["method"] == "OPTIONS" and record["status"] == 204:
            return {}
        return shared["Problem"] if record["status"] >= 400 else None

    def check(self, record: Node, body: Optional[bytes]) -> Iterator[str]:
        operation = self.operation(record["method"], record["path"])
        response = self.expected_response(operation, record)
        if response is None:
            yield "the contract does not list this status" if operation else "the contract has no such route"
            return
        response = self.resolve(response)
        lines = (line.partition(":") for line in record["headers"].split("\0"))
        headers = {name.lower(): value.strip() for name, _, value in lines}
        for name, header in response.get("headers", {}).items():
            if self.resolve(header).get("required") and name.lower() not in headers:
                yield f"the header {name} is missing"
        media_type = headers.get("content-type", "").split(";")[0]
        if "content" not in response:
            yield from ["there should be no body"] if body else []
        elif media_type not in response["content"]:
            yield f"the contract does not list the media type '{media_type}'"
        elif body is not None and record["method"] != "HEAD":
            yield from self.check_body(media_type, response["content"][media_type]["schema"], body)
        if operation and record["status"] < 300 and "request" in record:
            yield from self.check_request(operation, record["request"])


def read_records(source: BinaryIO) -> Iterator[tuple[Node, Optional[bytes]]]:
    while line := source.readline():
        record = json.loads(line)
        yield record, source.read(record["size"]) if record["size"] >= 0 else None


def main() -> int:
    contract = Contract(sys.argv[1])
    reports: dict[str, None] = {}
    count = 0
    for count, (record, body) in enumerate(read_records(sys.stdin.buffer), 1):
        for flaw in contract.check(record, body):
            reports[f"{record['method']} {record['path'][:100]} gave {record['status']}: {flaw}"] = None
    for report in list(reports)[:MOST_REPORTS]:
        print(f"openapi.yaml: {report}", file=sys.stderr)
    print(f"openapi.yaml: {count} responses checked, {len(reports)} mismatches", file=sys.stderr)
    return 1 if reports else 0


if __name__ == "__main__":
    sys.exit(main())
