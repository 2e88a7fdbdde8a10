"""Files as every method takes them, and the warnings that come back."""

import warnings

import numpy as np
import pytest

import quern

ALIGNMENT, TREE = ">a\nACGT\n>b\nACGA\n", "(a:0.1,b:0.2);"
TOTALS = "item,amt\na,1\nb,2\nTotal,3\n"
METHODS = {
    "evaluate": lambda client, file: client.formulas.evaluate(file, "Z2=A2"),
    "recalculate": lambda client, file: client.formulas.recalculate(file),
    "alignment": lambda client, file: client.likelihood.alignment(file),
    "trees": lambda client, file: client.likelihood.compute(ALIGNMENT, file, "JC"),
    "partitions": lambda client, file: client.likelihood.compute(ALIGNMENT, TREE, partitions=file),
    "step": lambda client, file: client.life.step.submit(file, 1),
    "batch": lambda client, file: client.life.batch([file], 1),
    "upload": lambda client, file: client.upload(file),
    "array": lambda client, file: client.arrays.run("y = sort(x)", {"x": file}),
}


@pytest.mark.parametrize("method", METHODS)
def test_a_name_is_not_taken_for_contents(client, method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "infile").touch()
    for name in ("options.csv", "My data (2).CSV", "a.fa.gz", "runs/best", r"C:\table", "infile"):
        with pytest.raises(ValueError, match=r"pass pathlib\.Path\("):
            METHODS[method](client, name)


@pytest.mark.parametrize(
    ("pattern", "rule"), [("3o!", "B3/S23"), ("OO.O", "B3/S23"), ("A.AB!", "345/2/4")]
)
def test_contents_may_have_one_line(client, pattern, rule):
    assert client.life.step(pattern, 0, rule=rule).population == 3


def test_options_settle_a_csv_file(client, tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("Sales\tnorth\t2024\nday\tamt\tcode\n1/2/24\t1,250\t12E3\n")
    formulas = "D2=[@day]", "E2=[@amt]", "F2=[@code]"
    options = {"dates": "dmy", "decimal": ",", "text": "code", "header_row": 2}
    result = client.formulas.evaluate(path, *formulas, **options)
    assert [result[column][0] for column in "DEF"] == [45323, 1.25, "12E3"]
    assert result.warnings == []
    with pytest.raises(TypeError, match="only for a CSV file"):
        client.formulas.evaluate({"x": [1]}, "B2=A2", text="x")


@pytest.mark.parametrize("way", ["call", "progress", "job"])
def test_a_warning_is_issued_once_at_the_callers_line(client, way):
    evaluate = client.with_options(progress=way == "progress" and bool).formulas.evaluate
    arguments = TOTALS, "C2=SUM([amt])"
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = evaluate.submit(*arguments).wait() if way == "job" else evaluate(*arguments)
    (text,) = result.warnings
    assert "line 4: this looks like a row of totals" in text
    issued = [(each.category, str(each.message), each.filename) for each in caught]
    assert issued == [(quern.QuernWarning, text, __file__)]


def test_an_array_may_be_a_npy_file(client, tmp_path):
    np.save(tmp_path / "x.npy", np.asfortranarray([[1, -2], [3, 4]], ">i2"))
    result = client.arrays.run("y = inclusive_scan(x)", {"x": tmp_path / "x.npy"})["y"]
    assert (result.dtype, result.tolist()) == (np.int32, [1, -1, 2, 6])
