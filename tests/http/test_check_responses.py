#!/usr/bin/python3
"""check_responses.py finds each kind of mismatch, and the contract's schemas are well formed."""
import copy
import json
import os
import sys

if os.environ.get("ALIGND_TEST_OPENAPI") == "off":
    print("skip - the checks of check_responses.py: ALIGND_TEST_OPENAPI=off")
    sys.exit(0)
sys.dont_write_bytecode = True
from check_responses import Contract, jsonschema  # noqa: E402

CONTRACT = Contract("openapi.yaml")
SUMS = {"kind": "vector-add", "scoring": None, "results": list(range(100)), "warnings": [],
        "stats": {"seconds": 0.1, "cells": 100, "gcups": 0, "devices": []}}
BUSY = {"status": 429, "title": "Too Many Requests", "code": "busy", "detail": "full"}
PROBLEM = "Content-Type: application/problem+json"


def flaws(body, status=200, path="/v1/vector-add", headers="Content-Type: application/json", **more):
    record = {"method": "POST", "path": path, "status": status, "headers": headers, **more}
    return list(CONTRACT.check(record, body if isinstance(body, bytes) else json.dumps(body).encode()))


def schemas_are_well_formed():
    for schema in CONTRACT.document["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(CONTRACT.inline(copy.deepcopy(schema)))
    return True


CHECKS = {
    "the schemas are well formed": schemas_are_well_formed(),
    "a right answer passes": not flaws(SUMS, request='{"a":[],"b":[]}'),
    "a right refusal passes": not flaws(BUSY, 429, headers=PROBLEM + "\0Retry-After: 1"),
    "a missing header shows": flaws(BUSY, 429, headers=PROBLEM),
    "a missing member shows": flaws({name: value for name, value in SUMS.items() if name != "stats"}),
    "a member that is not listed shows": flaws({**SUMS, "stats": {**SUMS["stats"], "speed": 1}}),
    "a wrong item deep in an array shows": flaws({**SUMS, "results": [1] * 500 + ["2"] + [3] * 500}),
    "a number out of range shows": flaws({**SUMS, "stats": {**SUMS["stats"], "seconds": -0.001}}),
    "NaN shows": flaws({**SUMS, "stats": {**SUMS["stats"], "gcups": float("nan")}}),
    "bytes that are not UTF-8 show": flaws(json.dumps({**SUMS, "warnings": ["X"]}).encode().replace(b"X", b"\xff")),
    "another kind's result shows": flaws(SUMS, path="/v1/align"),
    "a status that is not listed shows": flaws(SUMS, 201),
    "a route that is not listed shows": flaws(SUMS, path="/v1/blast"),
    "an error that is no problem document shows": flaws(b"<html>", 500, headers="Content-Type: text/html"),
    "an accepted field that is not listed shows": flaws(SUMS, request='{"a":[],"b":[],"c":[]}'),
}
for name, has_passed in CHECKS.items():
    print(f"{'ok' if has_passed else 'not ok'} - {name}")
sys.exit(0 if all(CHECKS.values()) else 1)
