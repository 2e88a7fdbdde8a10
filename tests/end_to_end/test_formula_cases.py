"""Formulas against the values that LibreOffice Calc and Excel give."""

import csv
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from xml.etree import ElementTree

import pytest
import workbooks
from harness import CASES, Daemon, needs_cases, output_of, read_cases

pytestmark = needs_cases

ALL = read_cases("formula/cases.tsv")
ERROR_CELLS = 4  # In the workbooks' data, where they are formulas too.
UNFLAGGED = [case for case in ALL if case["flag"] == "-"]


def fields(line):
    """Splits a CSV line, but leaves the quotes, which give a field's type."""
    return re.findall(r'(?:^|,)("(?:[^"]|"")*"|[^,]*)', line)


@pytest.fixture(scope="module")
def expected():
    lines = (CASES / "formula/expected.csv").read_text(encoding="utf-8").splitlines()
    return {name.strip('"'): cells for name, *cells in zip(*map(fields, lines), strict=True)}


def mismatches(case, cells, expected):
    def agree(got, want):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", got):
            got = str((date.fromisoformat(got) - date(1899, 12, 30)).days)
        if not (re.match(r"-?\d", got) and re.match(r"-?\d", want)):
            return got == want
        return abs(float(got) - float(want)) <= float(case["tolerance"]) * max(1, abs(float(want)))

    pairs = enumerate(zip(cells, expected[case["name"]], strict=True), start=2)
    return [(case["name"], row, got, want) for row, (got, want) in pairs if not agree(got, want)][
        :1
    ]


@pytest.fixture(scope="module")
def compiling_daemon():
    """PoCL would otherwise compile each kernel a second time, for the size of its first launch."""
    with Daemon(None, env={"POCL_WORK_GROUP_SPECIALIZATION": "0"}) as daemon:
        yield daemon


def test_every_case(compiling_daemon, device, expected):
    def evaluate(case):
        table = [CASES / "formula/data.csv", "--quoted-is-text"]
        formula = "Z2" + case["formula"]
        result = compiling_daemon.quern("--device", device, "formula", *table, "-f", formula)
        # Text that a spreadsheet would run as a formula is written after an apostrophe.
        lines = [re.sub("^\"'(?=[-+=@])", '"', line) for line in output_of(result).splitlines()]
        return mismatches(case, lines[1:], expected)

    # Each case compiles a kernel, so they run side by side.
    with ThreadPoolExecutor(min(16, os.cpu_count())) as pool:
        assert [found for found in pool.map(evaluate, UNFLAGGED) if found] == []


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_every_case_from_a_workbook(daemon, device, expected, tmp_path, suffix):
    parts = workbooks.read_zip(CASES / f"formula/cases.{suffix}")
    part, stored, stale, read = {
        "xlsx": ("xl/worksheets/sheet1.xml", rb"</f><v>[^<]*", b"</f><v>", workbooks.xlsx_results),
        "ods": (
            "content.xml",
            rb'(table:formula="[^"]*")[^>]*><text:p(/>|>[^<]*</text:p>)',
            rb"\1>",
            workbooks.ods_results,
        ),
    }[suffix]
    parts[part], count = re.subn(stored, stale, parts[part])
    assert count == 60 * len(ALL) + ERROR_CELLS
    path = workbooks.write_zip(tmp_path / f"cases.{suffix}", parts)
    report = daemon.json("--device", device, "recalc", path, "-o", path)
    assert int(report["group_count"]) == len(ALL) + ERROR_CELLS
    columns = zip(*[row[-len(ALL) :] for row in read(path)[1:61]], strict=True)
    found = [
        mismatches(c, cells, expected)
        for c, cells in zip(ALL, columns, strict=True)
        if c in UNFLAGGED
    ]
    assert list(filter(None, found)) == []


def test_every_listed_function_is_known(daemon):
    functions = daemon.json("functions")["functions"]
    known = {name for function in functions for name in (function["name"], *function["aliases"])}
    wanted = {
        row["name"] for row in read_cases("formula/functions.tsv") if row["family"] != "operator"
    }
    assert wanted - known == set()


def cells_of(cell_range):
    column, top, bottom = re.fullmatch(r"([A-Z]+)(\d+)(?::[A-Z]+(\d+))?", cell_range).groups()
    return [f"{column}{row}" for row in range(int(top), int(bottom or top) + 1)]


@pytest.mark.parametrize(
    "book", read_cases("formula/workbooks/index.tsv"), ids=lambda book: book["file"]
)
def test_workbooks_saved_by_excel(daemon, book, record_property):
    path = CASES / "formula/workbooks" / book["file"]
    index = ElementTree.fromstring(workbooks.read_zip(path)["xl/workbook.xml"])
    sheets = [sheet.get("name") for sheet in index.iterfind(".//{*}sheet")]
    with open(path.with_name("disputed.tsv"), encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["file"] == book["file"]]
    disputed = {(sheets[int(row["sheet_number"]) - 1], row["cell"]) for row in rows}

    report = json.loads(
        daemon.quern("--json", "recalc", path, "--check", "--max-listed=10000").stdout
    )
    changes = {}
    for change in report["changes"]:
        stored, fresh = change["stored"].get("number"), change["fresh"].get("number")
        if None in (stored, fresh) or abs(stored - fresh) > 1e-9 * max(1, abs(stored)):
            changes[change["sheet"], change["cell"]] = (change["stored"], change["fresh"])
    omitted = {
        (omission["sheet"], cell): omission["reason"]
        for omission in report["omissions"]
        for cell in cells_of(omission["range"])
    }
    record_property("disputed_cells_matching_excel", len(disputed - {*changes, *omitted}))
    assert {place: values for place, values in changes.items() if place not in disputed} == {}
    unlisted = set(book["functions_not_in_functions_tsv"].split()) - {"-"}
    excuses = [f'"{name}" is not' for name in unlisted] + ["it depends on"] * bool(unlisted)
    assert {
        place: why for place, why in omitted.items() if not why.startswith(tuple(excuses))
    } == {}
