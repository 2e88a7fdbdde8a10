"""Writes small workbooks from XML fragments, and reads stored values back."""

import re
import zipfile
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
ODF = "urn:oasis:names:tc:opendocument:xmlns:"


def write_zip(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text, zipfile.ZIP_STORED if name == "mimetype" else None)
    return path


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def relationships(*targets):
    listed = "".join(
        f'<Relationship Id="r{i}" Type="{RELATIONS}/{kind}" Target="{target}"/>'
        for i, (kind, target) in enumerate(targets)
    )
    package = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{package}">{listed}</Relationships>'


def cell(value):
    """A number, a text, a formula with a stale value, or XML as it is."""
    if not isinstance(value, str):
        return "<c/>" if value is None else f"<c><v>{value}</v></c>"
    if value.startswith("="):
        return f"<c><f>{escape(value[1:])}</f><v>-1</v></c>"
    return value if value.startswith("<") else f'<c t="inlineStr"><is><t>{value}</t></is></c>'


def xlsx_parts(sheets, index_extra="", properties=""):
    listed = "".join(f'<sheet name="{name}" r:id="r{i}"/>' for i, name in enumerate(sheets))
    parts = {
        "_rels/.rels": relationships(("officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{RELATIONS}">'
        f"{properties}<sheets>{listed}</sheets>{index_extra}</workbook>",
        "xl/_rels/workbook.xml.rels": relationships(
            *[("worksheet", f"worksheets/sheet{i + 1}.xml") for i in range(len(sheets))]
        ),
    }
    for i, rows in enumerate(sheets.values()):
        data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
        parts[f"xl/worksheets/sheet{i + 1}.xml"] = (
            f'<worksheet xmlns="{MAIN}"><sheetData>{data}</sheetData></worksheet>'
        )
    return parts


def ods_parts(body, styles=""):
    names = ("office", "table", "text", "style")
    spaces = " ".join(f'xmlns:{name}="{ODF}{name}:1.0"' for name in names)
    spaces += f' xmlns:number="{ODF}datastyle:1.0"'
    return {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "content.xml": f"<office:document-content {spaces}>"
        f"<office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:spreadsheet>{body}"
        "</office:spreadsheet></office:body></office:document-content>",
    }


def ods_cell(value):
    """A number, a formula in OpenFormula with a stale value, or XML as it is."""
    if not isinstance(value, str):
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
    if value.startswith("<"):
        return value
    stale = 'office:value-type="float" office:value="-1"'
    return f"<table:table-cell table:formula={quoteattr('of:' + value)} {stale}/>"


def ods_sheet(name, rows, columns=""):
    body = "".join(
        f"<table:table-row>{''.join(map(ods_cell, row))}</table:table-row>" for row in rows
    )
    return f"<table:table table:name={quoteattr(name)}>{columns}{body}</table:table>"


def typed(kind, text):
    """Text is quoted, so that it differs from an error of the same spelling."""
    if kind in ("str", "string"):
        return '"' + text.replace('"', '""') + '"'
    if kind in ("b", "boolean"):
        return "TRUE" if text in ("1", "true") else "FALSE"
    return text


def xlsx_results(path, sheet=1):
    """The stored values of the formulas in each row, as CSV fields."""
    root = ElementTree.fromstring(read_zip(path)[f"xl/worksheets/sheet{sheet}.xml"])
    return [
        [typed(c.get("t"), c.findtext("{*}v")) for c in row if c.find("{*}f") is not None]
        for row in root.iterfind(".//{*}row")
    ]


def ods_results(path):
    def stored(element):
        office = {re.sub("{.*}", "", k): v for k, v in element.attrib.items() if ":office:" in k}
        if "error" in element.attrib.values():
            return element.findtext("{*}p")
        kind = office["value-type"]
        return typed(kind, office.get(f"{kind}-value", office.get("value")))

    root = ElementTree.fromstring(read_zip(path)["content.xml"])
    return [
        [stored(c) for c in row if c.get(f"{{{ODF}table:1.0}}formula")]
        for row in root.iterfind(".//{*}table-row")
    ]
