"""Spreadsheet formulas over tables and workbooks. docs/formulas.md describes the language."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

from numpy.typing import NDArray

from quern import _tables, _transfers
from quern._caller import Caller
from quern._enums import number_of
from quern._view import View
from quern.arrays import Array
from quern.cells import Cell, Column, read_cell
from quern.handles import File, Handle
from quern.service import Service, workload
from quern.v1 import formula_pb2 as pb
from quern.work import FileLike, Inputs, Result, Work

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

_MARKS: dict[str | None, str] = {".": "point", ",": "comma"}


class Placement(View[pb.Placement]):
    way: Literal["reused", "gpu", "cpu_vectors", "cpu_interpreter"]
    reason: str


class FormulaResult(View[pb.FormulaResult]):
    column: str
    placement: Placement


class Evaluation(Result[pb.EvaluateResponse], of=pb.EvaluateResponse):
    """The new columns, by their letters. `evaluation["Z"]` is one of them in NumPy.

    Attributes:
        columns: With the output "packed".
        resident: With the output "resident".
        csv: With the output "csv".
        handle: With `keep`.
    """

    results: list[FormulaResult]
    csv: str | None
    first_row: int
    row_count: int

    def __init__(self, message: pb.EvaluateResponse) -> None:
        super().__init__(message)
        self.columns: dict[str, Column] = {}
        self.resident: dict[str, Array] = {}
        self.handle: Handle | None = None

    @classmethod
    def _receive(cls, caller: Caller, message: pb.EvaluateResponse) -> Self:
        evaluation = cls(message)
        if message.evaluation_handle:
            evaluation.handle = Handle(caller, message.evaluation_handle)
        _transfers.collect(caller, message.csv)
        for result in message.results:
            if result.array_handle:
                evaluation.resident[result.column] = Array(caller, result.array_handle)
            if result.HasField("packed"):
                doubles = _transfers.take(caller, result.packed.doubles)
                others = list(map(read_cell, result.packed.others))
                column = Column(result.column, message.first_row, doubles, others)
                evaluation.columns[result.column] = column
        return evaluation

    def __getitem__(self, letters: str) -> NDArray[Any]:
        return self._packed()[letters].to_numpy()

    def to_pandas(self, index: Any = None) -> "pandas.DataFrame":
        """Give the input's `index` to join the two. Errors are CellError objects."""
        import pandas

        return pandas.DataFrame({name: self[name] for name in self._packed()}, index=index)

    def to_arrow(self, errors_as_null: bool = False) -> "pyarrow.Table":
        """Refuses a column of mixed types, and by default one with an error."""
        import pyarrow

        columns = self._packed().items()
        return pyarrow.table({name: each.to_arrow(errors_as_null) for name, each in columns})

    def to_polars(self, errors_as_null: bool = False) -> "polars.DataFrame":
        """As `to_arrow`."""
        import polars

        return polars.DataFrame(self.to_arrow(errors_as_null))

    def _packed(self) -> dict[str, Column]:
        if self.results and not self.columns:
            raise ValueError('the cells are here only with output="packed"')
        return self.columns


class ChangedCell(View[pb.ChangedCell]):
    sheet: str
    cell: str

    @property
    def stored(self) -> Cell:
        return read_cell(self.message.stored)

    @property
    def fresh(self) -> Cell:
        return read_cell(self.message.fresh)


class OmittedCells(View[pb.OmittedCells]):
    sheet: str
    range: str
    reason: str


class FormulaGroup(View[pb.FormulaGroup]):
    sheet: str
    range: str
    placement: Placement


class Recalculation(Result[pb.RecalculateResponse], of=pb.RecalculateResponse):
    workbook: bytes | None
    formula_count: int
    changed_count: int
    omitted_count: int
    group_count: int
    changes: list[ChangedCell]
    omissions: list[OmittedCells]
    groups: list[FormulaGroup]

    @classmethod
    def _receive(cls, caller: Caller, message: pb.RecalculateResponse) -> Self:
        _transfers.collect(caller, message.workbook)
        return cls(message)


class Function(View[pb.FormulaFunction]):
    name: str
    aliases: list[str]
    family: str
    signature: str


class Formulas(Service):
    @workload
    def evaluate(
        self,
        table: Any,
        *formulas: str,
        names: Mapping[str, str] | None = None,
        seed: int = 0,
        output: Literal["packed", "resident", "csv"] = "packed",
        keep: bool = False,
        previous: Evaluation | None = None,
        quoted_is_text: bool = False,
        keep_empty_rows: bool = False,
        dates: Literal["mdy", "dmy", "ymd"] | None = None,
        decimal: Literal["point", "comma", ".", ","] | None = None,
        text: str | Sequence[str] = (),
        header_row: int | None = None,
    ) -> Work[Evaluation]:
        """Fills formulas such as "Z2=[@price]*B2" down a table whose headers are in row 1.

        Args:
            table: A pandas, Polars or Arrow table, a dict of columns, a 2-D array, or a CSV file.
            keep: Whether the result may be a later call's `previous`.
            previous: Its formulas are not computed again if all that they read is the same.
            quoted_is_text: For a CSV file, as are all below. docs/tables.md describes them.
            dates: The order of the parts of a date such as 1/2/24.
            decimal: The mark before a number's fraction.
            text: The headers or letters of the columns to read as text.
            header_row: The line that holds the headers, counted from 1.
        """
        held = Inputs(self._caller)
        request = pb.EvaluateRequest(
            formulas=formulas,
            names=names,
            seed=seed,
            output_format=number_of(pb.ColumnFormat, output),
            keep=keep,
            **self._device_and_priority(),
        )
        if previous is not None:
            if previous.handle is None:
                raise ValueError("the previous evaluation was made without keep=True")
            request.previous_evaluation_handle = held.name_of(previous.handle)
        if isinstance(table, str | bytes | os.PathLike | File):
            if header_row is not None and header_row < 1:
                raise ValueError(f"header_row counts lines from 1, so it cannot be {header_row}")
            request.csv.file.CopyFrom(held.file(table))
            request.csv.quoted_is_text = quoted_is_text
            request.csv.keep_empty_rows = keep_empty_rows
            request.csv.date_order = number_of(pb.DateOrder, dates)
            request.csv.decimal_mark = number_of(pb.DecimalMark, _MARKS.get(decimal, decimal))
            request.csv.text_columns.extend([text] if isinstance(text, str) else text)
            request.csv.header_row = header_row or 0
        elif dates or decimal or text or header_row is not None:
            raise TypeError("dates, decimal, text and header_row are only for a CSV file")
        else:
            request.table.CopyFrom(_tables.to_table(table, held))
        return Work(request, Evaluation, held)

    @workload
    def recalculate(
        self,
        workbook: FileLike,
        *,
        check_only: bool = False,
        tolerance: float | None = None,
        max_listed: int | None = None,
        seed: int = 0,
    ) -> Work[Recalculation]:
        """Gives every formula of an .xlsx or .ods file a fresh value. See `omitted_count`."""
        held = Inputs(self._caller)
        request = pb.RecalculateRequest(
            workbook=held.file(workbook),
            check_only=check_only,
            tolerance=tolerance,
            max_listed=max_listed,
            seed=seed,
            **self._device_and_priority(),
        )
        return Work(request, Recalculation, held)

    def functions(self) -> list[Function]:
        return list(map(Function, self._caller.call(pb.ListFunctionsRequest()).functions))
