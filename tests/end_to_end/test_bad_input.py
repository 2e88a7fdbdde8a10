"""Bad input gets a status that names the cause and the place, and the daemon serves on."""

import base64
import json

import pytest

PAIR = {"alignment": {"text": ">a\nAC\n>b\nAG\n"}, "model": "JC"}
TABLE = {"table": {"columns": [{"numbers": [1]}]}}
BLOCK = {"pattern": {"text": "2o$2o!"}}
LIKELIHOOD = "quern.v1.LikelihoodService/ComputeLikelihood"
STEP = "quern.v1.LifeService/Step"
VERIFY = "quern.v1.CollatzService/Verify"
EVALUATE = "quern.v1.FormulaService/Evaluate"
UPLOAD = "quern.v1.DataService/Upload"

INVALID_ARGUMENT, NOT_FOUND, RESOURCE_EXHAUSTED = 3, 5, 8


def error_of(daemon, method, request):
    result = daemon.grpcurl(method, request, "-format-error")
    assert result.returncode != 0
    assert daemon.json("collatz", "verify", 27, 28)["glide_peak"]["value"] == "9232"
    return json.loads(result.stderr)


@pytest.mark.parametrize(
    ("method", "request_", "reason", "message"),
    [
        (LIKELIHOOD, PAIR | {"trees": {"text": "(a:1,\nb:1;"}}, "TREE", "line 2, column 4: exp"),
        (LIKELIHOOD, PAIR | {"trees": {"text": "(a:1,c:1);"}}, "TREE", 'column 6: taxon "c" is'),
        (LIKELIHOOD, PAIR | {"model": "JC+G{1,2}"}, "MODEL", "column 4: G takes 1 value"),
        (LIKELIHOOD, PAIR, "REQUEST", "it has no trees"),
        (LIKELIHOOD, {"alignment_handle": "boards/1"}, "HANDLE", 'start with "alignments/"'),
        (STEP, BLOCK | {"rule": "B3/S29"}, "RULE", "column 6: a cell has at most 8"),
        (STEP, BLOCK | {"generations": "-1"}, "GENERATIONS", "not from 0 to"),
        (STEP, {"rule": "B3/S23:T8", "random": {"density": "NaN"}}, "DENSITY", "not from 0 to 1"),
        (STEP, {"pattern": {"data": base64.b64encode(b"o\xff").decode()}}, "PATTERN", "column 2"),
        (VERIFY, {"start": "2^71", "end": "9"}, "RANGE", 'end "9" is not above start "2^71"'),
        (VERIFY, {"start": "1", "end": "é" * 9000}, "END", "column 1: expected a digit"),
        (EVALUATE, TABLE | {"formulas": ["B2=A2+*3"]}, "FORMULA", "column 7: expected a value"),
        (EVALUATE, TABLE | {"formulas": ["B2=B2"]}, "FORMULA", "circular reference through B2"),
        (EVALUATE, TABLE, "FORMULA", "from 1 to 1024 formulas"),
        (UPLOAD, {"size_bytes": 5, "chunk": "AAAA"}, "UPLOAD", "size_bytes is 5, but 3 arrived"),
        (
            UPLOAD,
            {"size_bytes": 2, "chunk": "AAAA"},
            "UPLOAD",
            "size_bytes is 2, but 3 bytes arrived",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isupper() else "",
)
def test_invalid_argument(daemon, method, request_, reason, message):
    error = error_of(daemon, method, request_)
    assert error["code"] == INVALID_ARGUMENT
    assert message in error["message"]
    (info,) = error["details"]
    assert (info["domain"], info["reason"]) == ("quern", f"INVALID_{reason}")
    if "column" in message:
        assert "line {line}, column {column}:".format(**info["metadata"]) in error["message"]


@pytest.mark.parametrize(
    ("method", "request_", "code", "reason"),
    [
        (VERIFY, {"device": "tpu:0"}, NOT_FOUND, "UNKNOWN_DEVICE"),
        (STEP, {"board_handle": "boards/1"}, NOT_FOUND, "UNKNOWN_HANDLE"),
        (STEP, {"rule": "B3/S23:T999999999", "random": {}}, RESOURCE_EXHAUSTED, "OUT_OF_MEMORY"),
        (
            UPLOAD,
            {"size_bytes": str(2**60), "element_type": 1},
            INVALID_ARGUMENT,
            "INVALID_UPLOAD",
        ),
    ],
)
def test_other_refusals(daemon, method, request_, code, reason):
    error = error_of(daemon, method, request_)
    assert (error["code"], error["details"][0]["reason"]) == (code, reason)
