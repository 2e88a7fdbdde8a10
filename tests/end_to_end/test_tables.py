"""CSV files through the command line: what is read, what is refused and what is written."""

import csv
import io

import pytest
from harness import output_of
from workbooks import write_zip, xlsx_parts

DAYS = "day,amt\n3/1/2024,10\n3/15/2024,20\n4/1/2024,30\n"
MONTHS = "day,amt\n1/1/2024,10\n2/1/2024,20\n3/1/2024,30\n"
LEDGER = "item,amt\na,$-5.00\nb, $ -   \nc,$(12.00)\nd,$ (7.50)\ne,($3.00)\nf,10.5\n"
IDS = """id,zip,sku,account,note,amt
007,02134,1-2-2024,12345678901234567890,"a,b",10
008,00501,3-14-2024,12345678901234567891,x,20
009,10001,12E3,4000123412341234,y,30
"""


def evaluate(daemon, table, formula, *options):
    return daemon.quern("formula", *options, "-", "-f", "Z2=" + formula, input=table)


def cells_of(result):
    return [cell for (cell,) in csv.reader(io.StringIO(output_of(result)))][1:]


@pytest.mark.parametrize(
    ("table", "formula", "options", "first"),
    [
        (DAYS, 'SUMIFS([amt],[day],">=3/5/2024")', [], "50"),
        (DAYS.replace("2024", "24"), 'SUMIFS([amt],[day],">="&DATE(2024,3,5))', [], "50"),
        (LEDGER, "SUM([amt])", [], "-17"),
        (IDS, '[@id]&"-"&[@zip]', [], "007-02134"),
        (IDS, "[@account]", [], "12345678901234567890"),
        (IDS, "[@sku]", ["--text", "SKU", "--text", "F"], "1-2-2024"),
        (MONTHS, "[@amt]*2", [], "20"),
        (MONTHS, "MAX([day])", ["--dates", "mdy"], "45352"),
        (MONTHS, "MAX([day])", ["--dates", "DMY"], "45294"),
        ("a\tb\n1,250\t1\n", "A2", ["--decimal", "point"], "1250"),
        ("a\tb\n1,250\t1\n", "A2", ["--decimal", ","], "1.25"),
        ("1,2\n\na,b\n3,4\n", "[@b]", ["--header-row", "3"], "4"),
    ],
)
def test_right_values(daemon, device, table, formula, options, first):
    assert cells_of(evaluate(daemon, table, formula, "--device", device, *options))[0] == first


@pytest.mark.parametrize(
    ("table", "formula", "cause"),
    [
        (MONTHS, "MAX([day])", 'line 3, column 1: "2/1/2024" could start with the day'),
        (MONTHS, "OFFSET(B2,0,-1)", "--dates"),
        ("a,b\nx,y\n1,2\n", "[@y]", "line 2: this looks like a row of units or a second header"),
        pytest.param(("1," * 16_384 + "1\n") * 2, "SUM(A:A)", "16384 columns", id="wide"),
    ],
)
def test_refusals_name_the_cause(daemon, table, formula, cause):
    refused = evaluate(daemon, table, formula)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert cause in refused.stderr


def test_a_workbook_is_no_table(daemon, tmp_path):
    book = write_zip(tmp_path / "book.xlsx", xlsx_parts({"Sheet": [[1]]}))
    assert "as .xlsx and .ods workbooks are" in daemon.quern("formula", book, "-f", "B2=A2").stderr


def test_warnings_reach_standard_error_and_json(daemon):
    table = "Sales\nitem,amt\n,kg\na,1\nb,2\nTotal,3\n"
    printed = evaluate(daemon, table, "ROW()")
    warnings = daemon.json("formula", "-", "-f", "Z2=ROW()", input=table)["warnings"]
    assert cells_of(printed) == ["2", "3", "4", "5"]
    assert printed.stderr.splitlines() == [f"quern: warning: {text}" for text in warnings]
    for text, word in zip(warnings, ["title", "units", "totals"], strict=True):
        assert word in text
    assert evaluate(daemon, DAYS, "A2+B2").stderr == ""


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.TSV", "\t")])
def test_output_runs_nothing_and_reads_back(daemon, tmp_path, name, separator):
    texts = ["=1+1", "+1", "-2+3", "@SUM(1,2)", "'=1", "it's"]
    table = "a\n" + "".join(f'"x{text}"\n' for text in texts)
    formulas = "-f", "B2=MID(A2,2,99)", "-f", "C2=LEN(B2)"
    output_of(daemon.quern("formula", "-", *formulas, "-o", tmp_path / name, input=table))
    _, *rows = csv.reader(io.StringIO((tmp_path / name).read_text()), delimiter=separator)
    assert [text for text, _ in rows] == [*(f"'{text}" for text in texts[:-1]), "it's"]
    again = daemon.quern("formula", tmp_path / name, "-f", 'C2="x"&A2')
    assert cells_of(again) == [f"x{text}" for text in texts]
