"""Encodings, workbooks, Stata files and files that cannot be read."""

import io

import pandas as pd
import pytest
import xlsxwriter
import xlwt

from pymc_dx.data import Subjects, limits, read_data
from pymc_dx.errors import DataError

FRAME = pd.DataFrame(
    {
        "sérologie IgG/IgM": [1, 0, 0, None],
        "=PCR $1 <x>": [1, 1, 0, 0],
        "population": ["Cañón", "Cañón", "=A1", "=A1"],
        "weight": [1.234, 2.5, 3, 0.1],
    }
)
EXPECTED = Subjects(FRAME, covariates=["weight"])
CELLS = [["A title"], [], list(FRAME), *FRAME.astype(object).fillna("").to_numpy().tolist()]


def workbook(sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at + 1, 1, row)
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_names_survive_each_encoding(tmp_path, encoding):
    FRAME.to_csv(tmp_path / "data.csv", index=False, encoding=encoding, sep=";", decimal=",")
    subjects = read_data(tmp_path / "data.csv")
    assert subjects == EXPECTED
    assert (subjects.tests, subjects.populations) == (tuple(FRAME)[:2], ("=A1", "Cañón"))


def test_other_encodings_are_named():
    content = "мазок,посев\n1,0\n0,0\n".encode("cp1251")
    assert "pass encoding=" in str(read_data(io.BytesIO(content)))
    assert read_data(io.BytesIO(content), encoding="cp1251").tests == ("мазок", "посев")


def test_an_accent_is_one_name_however_it_is_stored():
    assert read_data(io.StringIO("a,population\n1,\xe9\n0,e\u0301\n")).populations == ("\xe9",)


def test_what_first_appears_far_down_a_file_is_read():
    text = "a,b,population\n" + "1,0,x\n" * 25_000 + '1.0,,"é, y"\n'
    subjects = read_data(io.BytesIO(text.encode()))
    assert (subjects.populations, subjects.counts.tolist()) == (("x", "é, y"), [25_000, 1])


def test_dataframe():
    assert read_data(FRAME.assign(id=list("abcd"))) == EXPECTED


def test_xlsx():
    assert read_data(io.BytesIO(workbook({"Read me": [["About"]], "Data": CELLS, "Empty": []}))) == EXPECTED


def test_xls(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for at, row in enumerate(CELLS):
        for column, cell in enumerate(row):
            sheet.write(at, column, cell)
    book.save(tmp_path / "data.xls")
    assert read_data(str(tmp_path / "data.xls")) == EXPECTED


def test_several_sheets_need_a_choice():
    content = workbook({"First": [["a"], [1]], "Second": CELLS})
    assert (
        read_data(io.BytesIO(content), sheet="second") == read_data(io.BytesIO(content), sheet=2) == EXPECTED
    )
    for sheet, message in [(None, "Choose one"), ("Secnd", "Did you mean 'Second'"), (0, "numbered from 1")]:
        with pytest.raises(DataError, match=message):
            read_data(io.BytesIO(content), sheet=sheet)


def test_merged_names_apply_to_each_row_and_errors_are_not_blanks():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([["population", "a"], ["", 1], ["", 0], ["y"]]):
            sheet.write_row(at, 0, row)
        sheet.merge_range(1, 0, 2, 0, "x")
        sheet.write_formula(3, 1, "=1/0", None, "#DIV/0!")
    with pytest.raises(DataError, match="row 4: '#DIV/0!'"):
        read_data(io.BytesIO(file.getvalue()))
    subjects = read_data(io.BytesIO(file.getvalue()), missing="#DIV/0!")
    assert subjects.to_frame()["population"].tolist() == ["x", "x", "y"]


@pytest.mark.parametrize("version", [114, 118])
def test_stata_with_value_labels(tmp_path, version):
    frame = FRAME.set_axis(["a", "b", "population", "weight"], axis=1)
    stored = frame.assign(b=2 - frame["b"], weight=frame["weight"].astype("float32"))
    labels = {"b": {1: "Positive", 2: "Negative"}}
    stored.to_stata(tmp_path / "data.dta", write_index=False, value_labels=labels, version=version)
    assert read_data(tmp_path / "data.dta", tests=["a", "b"]) == Subjects(frame, covariates=["weight"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b",,\n,,\n", "empty"),
        ("a.csv", bytes(range(256)) * 4, "not text"),
        ("a.xlsx", b"PK\x03\x04 cut off", "workbook cannot be read"),
        ("a.xls", b"\xd0\xcf\x11\xe0 cut off", "workbook cannot be read"),
        ("a.dta", b"<stata_dta><header>", "Stata file cannot be read"),
        ("a.sav", b"$FL2", "SPSS files cannot be read"),
    ],
)
def test_unreadable_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=message):
        read_data(tmp_path / name)


def test_no_such_file(tmp_path):
    with pytest.raises(DataError, match=r"cannot open .*absent\.csv"):
        read_data(tmp_path / "absent.csv")


def test_size_limit_counts_a_workbook_unzipped(tmp_path, monkeypatch):
    content = workbook({"Data": CELLS})
    (tmp_path / "a.csv").write_text("a,b\n" + "1,0\n" * len(content))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", len(content))
    with pytest.raises(DataError, match="bytes unzipped"):
        read_data(io.BytesIO(content))
    with pytest.raises(DataError, match="bytes, and the limit"):
        read_data(tmp_path / "a.csv")
