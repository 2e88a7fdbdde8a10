"""Has LibreOffice Calc compute the expected values in kernels/formula/expected.

Usage: python3 tools/expected_values.py [TABLE]...

Rewrites the given tables, or all of them. README.md in that folder describes their columns.
"""

import csv
import re
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

FOLDER = Path(__file__).resolve().parent.parent / "kernels/formula/expected"

# Calc's own errors for an invalid argument, an overflow and a search that does not converge.
ERROR_NAMES = {"Err:502": "#NUM!", "Err:503": "#NUM!", "Err:523": "#NUM!"}

# An .xlsx file has a prefix on the functions that came after Excel 2007. Most have a dot.
NEWER_FUNCTION = re.compile(
    r"\b(?:[A-Z]+(?:\.[A-Z0-9]+)+|ACOTH?|BIT(?:AND|X?OR|[LR]SHIFT)|COMBINA|CONCAT|COTH?|CSCH?|DAYS"
    r"|GAMMA|GAUSS|IFNA|IFS|ISOWEEKNUM|M(?:AX|IN)IFS|PDURATION|PERMUTATIONA|PHI|RRI|SECH?|SWITCH"
    r"|XOR)\("
)

# Shows a cell in the tables' spelling, with the 15 digits that Calc vouches for.
SPELLING = (
    'IF(ISERROR({0}),{0},IF(ISTEXT({0}),""""&SUBSTITUTE({0},"""","""""")&"""",'
    'IF(ISLOGICAL({0}),IF({0},"TRUE","FALSE"),TEXT({0},"0.00000000000000E+00"))))'
)

SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f"{SCHEMAS}/spreadsheetml/2006/main"
RELATION = f"{SCHEMAS}/officeDocument/2006/relationships"
MEDIA = "application/vnd.openxmlformats-officedocument.spreadsheetml"


@dataclass
class Case:
    line: int
    formula: str
    source: str

    def for_calc(self) -> str:
        """The case's own formula, or the equivalent one that its source gives."""
        formula = self.source.partition("=")[2] or self.formula
        return NEWER_FUNCTION.sub(r"_xlfn.\g<0>", formula)


def read_cases(lines: list[str]) -> list[Case]:
    """The rows whose source is Calc, as it is in a new row that has only a formula."""
    cases = []
    for index, line in enumerate(lines):
        formula, _, source = [*line.split("\t"), "", ""][:3]
        if formula and not formula.startswith("#") and source.partition(" ")[0] in ("", "Calc"):
            cases.append(Case(index, formula, source or "Calc"))
    return cases


def cell_name(column: int, row: int) -> str:
    letters = ""
    while column >= 0:
        letters = chr(ord("A") + column % 26) + letters
        column = column // 26 - 1
    return f"{letters}{row}"


def sheet_xml(rows: list[list[str]]) -> str:
    """Every cell that is not blank is a formula, since the tables spell values as formulas do."""
    xml = ""
    for number, row in enumerate(rows, 1):
        cells = (
            f'<c r="{cell_name(column, number)}"><f>{escape(formula)}</f></c>'
            for column, formula in enumerate(row)
            if formula
        )
        xml += f'<row r="{number}">{"".join(cells)}</row>'
    return f'<worksheet xmlns="{MAIN}"><sheetData>{xml}</sheetData></worksheet>'


def write_workbook(path: Path, rows: list[list[str]]) -> None:
    """Calc compares text and reads criteria as Excel does if the file is an .xlsx."""

    def relation(kind: str, target: str) -> str:
        return (
            f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">'
            f'<Relationship Id="r1" Type="{RELATION}/{kind}" Target="{target}"/></Relationships>'
        )

    with zipfile.ZipFile(path, "w") as package:
        package.writestr(
            "[Content_Types].xml",
            f'<Types xmlns="{SCHEMAS}/package/2006/content-types">'
            f'<Override PartName="/xl/workbook.xml" ContentType="{MEDIA}.sheet.main+xml"/>'
            f'<Override PartName="/xl/sheet.xml" ContentType="{MEDIA}.worksheet+xml"/></Types>',
        )
        package.writestr("_rels/.rels", relation("officeDocument", "xl/workbook.xml"))
        package.writestr("xl/_rels/workbook.xml.rels", relation("worksheet", "sheet.xml"))
        package.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns="{MAIN}" xmlns:r="{RELATION}">'
            '<sheets><sheet name="Data" sheetId="1" r:id="r1"/></sheets></workbook>',
        )
        package.writestr("xl/sheet.xml", sheet_xml(rows))


def compute(formulas: list[str]) -> list[str]:
    """Each formula stands in row 2, to the right of the data, with its spelling above it."""
    rows = [line.split("\t") for line in (FOLDER / "data.tsv").read_text("utf-8").splitlines()]
    width = len(rows[0])
    rows[0] += [SPELLING.format(cell_name(width + i, 2)) for i in range(len(formulas))]
    rows[1] += formulas
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_workbook(folder / "cases.xlsx", rows)
        # A new profile has the default settings. 44, 34 and 76 are commas, quotes and UTF-8.
        profile = f"-env:UserInstallation={folder.as_uri()}/profile"
        conversion = ["--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76", "cases.xlsx"]
        subprocess.run(
            ["env", "LC_ALL=en_US.UTF-8", "soffice", profile, "--headless", *conversion],
            cwd=folder,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        with (folder / "cases.csv").open(encoding="utf-8", newline="") as file:
            return next(csv.reader(file))[width:]


def expected_from(shown: str) -> str:
    if re.fullmatch(r"-?\d\.\d+E[-+]\d+", shown):
        return f"{float(shown):.15g}".upper()
    return ERROR_NAMES.get(shown, shown)


def main() -> None:
    paths = [Path(name) for name in sys.argv[1:]] or sorted(FOLDER.glob("functions/*.tsv"))
    tables = {path: path.read_text("utf-8").splitlines() for path in paths}
    cases = [(path, case) for path, lines in tables.items() for case in read_cases(lines)]
    results = compute([case.for_calc() for _, case in cases])
    failures = []
    for (path, case), shown in zip(cases, results, strict=True):
        expected = expected_from(shown)
        if expected == "#NAME?" or expected.startswith("Err:"):
            failures.append(f"{path}:{case.line + 1}: Calc gives {expected} for {case.formula}")
        else:
            tables[path][case.line] = f"{case.formula}\t{expected}\t{case.source}"
    for path, lines in tables.items():
        path.write_text("\n".join(lines) + "\n", "utf-8")
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
