import datetime
import decimal
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from harness import wait_until
from workbooks import write_zip, xlsx_parts

from quern import errors
from quern.cells import CellError
from quern.v1 import formula_pb2

COLUMNS = {
    "price": [1.5, None, 4.0],
    "count": [2, 3, None],
    "name": ["Zoë", None, "12"],
    "paid": [True, False, None],
    "due": [datetime.date(2024, 2, 29), None, datetime.date(1900, 1, 1)],
}
DESCRIBE = '=IF(ISBLANK({0}2),"blank",IF(ISTEXT({0}2),"text ","")&{0}2)'
TABLES = {
    "dict": lambda: COLUMNS,
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "nullable pandas": lambda: pd.DataFrame(COLUMNS).convert_dtypes(),
    "categorical pandas": lambda: pd.DataFrame(COLUMNS).astype({"name": "category"}),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "categorical polars": lambda: pl.DataFrame(COLUMNS).cast({"name": pl.Categorical}),
    "arrow": lambda: pa.table(COLUMNS),
    "chunked arrow": lambda: pa.concat_tables([pa.table(COLUMNS)[:1], pa.table(COLUMNS)[1:]]),
}


@pytest.mark.parametrize("kind", TABLES)
def test_every_table_gives_the_same_cells(client, kind):
    formulas = [f"{to}2{DESCRIBE.format(of)}" for of, to in zip("ABCDE", "VWXYZ", strict=True)]
    evaluation = client.formulas.evaluate(TABLES[kind](), *formulas, "U2=[@price]*[@count]")
    assert [evaluation[column].tolist() for column in "UVWXYZ"] == [
        [3, 0, 0],
        ["1.5", "blank", "4"],
        ["2", "3", "blank"],
        ["text Zoë", "blank", "text 12"],
        ["TRUE", "FALSE", "blank"],
        ["45351", "blank", "1"],
    ]


@pytest.mark.parametrize(
    ("column", "number"),
    [
        (np.array(["2024-02-29T18:00"], "M8[ns]"), 45351.75),
        (pd.Series([pd.Timestamp("2024-02-29 18:00", tz="Asia/Tokyo")]), 45351.75),
        (np.array([36], "m8[h]"), 1.5),
        (pa.array([datetime.time(6)]), 0.25),
        (pa.array([decimal.Decimal("0.07")]), 0.07),
        (np.array([2**63], "u8"), 2.0**63),
        (np.array([0.1], "f4"), float(np.float32(0.1))),
    ],
)
def test_what_becomes_a_number(client, column, number):
    assert client.formulas.evaluate({"x": column}, "B2=A2")["B"].tolist() == [number]


@pytest.mark.parametrize("column", [np.array([2**53 + 1]), [2**53 + 1], np.array([1j]), "text"])
def test_what_no_cell_holds_is_refused_with_its_column(client, column):
    with pytest.raises((TypeError, ValueError), match="in column 2, 'id'"):
        client.formulas.evaluate({"x": [1], "id": column}, "C2=A2")


def test_errors_are_never_lost_silently(client):
    evaluation = client.formulas.evaluate({"x": np.array([2, 0, np.nan])}, "B2=1/A2")
    expected = [0.5, CellError("#DIV/0!"), CellError("#NUM!")]
    assert evaluation.to_pandas()["B"].tolist() == expected
    with pytest.raises(ValueError, match="B3 is #DIV/0!"):
        evaluation.to_polars()
    assert evaluation.to_arrow(errors_as_null=True)["B"].to_pylist() == [0.5, None, None]


def test_results_have_their_own_types(client):
    formulas = "B2=A2>1", 'C2="n"&A2', 'D2=IF(A2>1,A2,"small")'
    evaluation = client.formulas.evaluate(np.array([[1], [2]]), *formulas)
    assert evaluation["B"].dtype == bool
    assert evaluation.columns["C"].to_arrow() == pa.array(["n1", "n2"])
    with pytest.raises(TypeError, match="column D mixes float and str"):
        evaluation.to_arrow()


def test_a_large_frame_costs_no_python_for_each_row(client, handle_count):
    rows = 1_500_000
    names = pa.array(["a", "b", None]).take(np.arange(rows) % 3)
    frame = pl.DataFrame({"x": np.arange(rows, dtype=float), "name": names})
    events = []
    sys.setprofile(lambda *_: events.append(None))
    try:
        result = client.formulas.evaluate(frame, 'C2=IF(B2="a",A2,-1)', "D2=A2>5").to_polars()
    finally:
        sys.setprofile(None)
    assert len(events) < rows / 10
    assert np.array_equal(result["C"], np.where(np.arange(rows) % 3 == 0, np.arange(rows), -1))
    assert result["D"].sum() == rows - 6
    wait_until(lambda: handle_count() == 0)


def test_columns_stay_resident_and_are_reused(client):
    evaluate, table = client.formulas.evaluate, {"x": client.arrays.upload(np.arange(4))}
    first = evaluate(table, "B2=A2*2", output="resident", keep=True)
    assert client.arrays.run("y = reduce(x)", {"x": first.resident["B"]})["y"] == 12
    second = evaluate(table, "B2=A2*2", "C2=B2+1", previous=first)
    assert second.results[0].placement.way == "reused"
    assert second["C"].tolist() == [1, 3, 5, 7]


def test_csv_and_workbooks(client, tmp_path):
    assert client.formulas.evaluate("x\r\n2\r\n", "B2=A2^2", output="csv").csv.split()[1] == "4"
    book = write_zip(tmp_path / "book.xlsx", xlsx_parts({"Sheet": [[20, "=A1+1"]]}))
    recalculation = client.formulas.recalculate(book)
    (change,) = recalculation.changes
    assert (change.cell, change.stored, change.fresh) == ("B1", -1, 21)
    assert client.formulas.recalculate(recalculation.workbook).changed_count == 0


@pytest.mark.parametrize(
    ("doubles", "complaint"),
    [(b"123", "not whole doubles"), (np.array([1, np.nan]).tobytes(), "NaN in row 3")],
)
def test_the_daemon_checks_packed_cells(client, doubles, complaint):
    table = {"columns": [{"packed": {"doubles": {"data": doubles}}}]}
    with pytest.raises(errors.InvalidArgumentError, match=complaint):
        client.call(formula_pb2.EvaluateRequest(table=table, formulas=["B2=A2"]))


def test_doubles_that_look_like_gzip_are_doubles(client):
    lookalike = np.frombuffer(b"\x1f\x8b\x08\0\0\0\xf0\x3f")
    assert client.formulas.evaluate({"x": lookalike}, "B2=A2")["B"] == lookalike
