"""Subject data as people save them."""

import io

import numpy as np
import pandas as pd
import pytest

from pymc_dx.data import Subjects, read_data, read_subjects
from pymc_dx.errors import DataError

ROWS = [(1, 1, "x"), (1, 0, "x"), (0, 0, "x"), (0, 0, "y"), (None, 1, "y"), (0, 0, "y")]
CLEAN = Subjects(pd.DataFrame(ROWS, columns=["smear", "pcr", "population"]))


def read(text, **options):
    return read_data(io.BytesIO(text.encode()), **options)


def written(positive="1", negative="0", missing="", separator=","):
    words = {1: positive, 0: negative, None: missing}
    rows = [("smear", "pcr", "population"), *((words[a], words[b], place) for a, b, place in ROWS)]
    return "".join(f"{separator.join(row)}\n" for row in rows)


@pytest.mark.parametrize(
    "style",
    [
        ("1", "0", ""),
        ("1.0", "0.0", "NaN"),
        ("1.000e+00", "0.000e+00", "nan"),
        ("p", "n", "."),
        ("TRUE", "FALSE", "NA"),
        ("WAHR", "FALSCH", "", ";"),
        ("+", "-", "", ";"),
        ("+", "\u2212", "", "\t"),
        (" Positive", "negative ", "N/A"),
        ("Y", "N", "not done", "|"),
        ("1", "0", "NA", " , "),
        ("yes", "NO", "NA", "   "),
    ],
)
def test_usual_codings_need_no_option(style):
    assert read(written(*style)) == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        "Results of the survey, first round\n\n" + written(),
        "Exported:,2020-01-01\nRows:,6\n" + written(),
        "sep=;\n" + written(separator=";"),
        "Tests,,Place\n" + written(),
        written().replace("\n", "\n\n"),
        written().replace("\n", ",,\n"),
        written() + ",,\n,,\n",
        written() + "\nSource: laboratory records\n",
        written() + "Total,2,\n",
        written().replace("0,0,x\n", "0,0,x\nsmear,pcr,population\n"),
        "".join(f",{line}\n" for line in written().splitlines()),
        "".join(f"{at or ''},{line}\n" for at, line in enumerate(written().splitlines())),
        "".join(f"{f's{at}' if at else 'Patient ID'},{line}\n" for at, line in enumerate(written().split())),
        "".join(
            f"{f'"{at}" ' if at else ''}{line}\n"
            for at, line in enumerate(written(missing="NA", separator=" ").splitlines())
        ),
    ],
)
def test_what_surrounds_the_table_is_not_data(text):
    assert read(text) == CLEAN


def test_skipped_rows_are_reported():
    assert read("Title\n" + written() + ",,\n").notes == (
        "Skipped row 1: above the header.",
        "Skipped row 9: empty.",
    )


def test_one_and_two_must_be_explained():
    with pytest.raises(DataError, match="say which is positive"):
        read(written("2", "1"))
    assert read(written("2", "1"), positive=2) == CLEAN
    assert read(written("1", "2"), positive=1) == CLEAN
    assert read(written("R", "NR"), positive="R") == CLEAN


def test_a_third_result_must_be_explained():
    text = written("pos", "neg", "equivocal")
    with pytest.raises(DataError, match=r"column 'smear', row 6: 'equivocal' .* missing=\['equivocal'\]"):
        read(text)
    assert read(text, missing=["Equivocal"]) == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        "a,b,male\n1,0,1\n0,0,0\n0,0,1\n",
        "a,b,fever\npos,neg,yes\nneg,neg,no\nneg,neg,no\n",
        "a,b,growth\n1,0,some\n0,0,none\n0,0,none\n",
    ],
)
def test_a_column_that_could_be_a_test_or_a_covariate_is_asked_about(text):
    with pytest.raises(DataError, match="unclear which columns are tests"):
        read(text)
    assert read(text, tests=["a", "b"]).covariates.shape[1] == 1


def test_plain_covariates_are_told_from_tests():
    subjects = read("no;a;b;sex;weight\n1;1;0;F;1,5\n2;0;0;M;2,25\n3;0;0;F;3\n4;1;1;F;NA\n")
    assert subjects.tests == ("a", "b")
    assert sorted(subjects.covariates["weight"].dropna()) == [1.5, 2.25, 3]
    assert list(subjects.ignored) == ["no"]


def test_patterns_with_counts():
    text = "a,b,Freq\n1,1,8\n1,0,2\n0,1,7\n0,0,1500\n"
    expected = read_subjects([8, 2, 7, 1500], tests=["a", "b"])
    assert expected.to_frame().to_numpy().tolist() == [[1, 1, 8], [1, 0, 2], [0, 1, 7], [0, 0, 1500]]
    assert read(text) == read(text + "Total,,1517\n") == read(text.replace("1500", '"1,500"')) == expected
    assert read(text.replace("1500", "1.500"), decimal=",") == expected
    assert read(text.replace("Freq", "Anzahl"), count="Anzahl") == expected
    for wrong, message in [
        (text.replace("1500", "1.500"), "decimals or thousands"),
        (text.replace("Freq", "Anzahl"), "pass count='Anzahl'"),
        (text + ",,1517\n", "sum of the others"),
    ]:
        with pytest.raises(DataError, match=message):
            read(wrong)


@pytest.mark.parametrize("text", ["8,2,7,15", "8 2 7 15\n", "8\n2\n7\n15\n", "count\n8\n2\n7\n15\n"])
def test_bare_counts(text):
    assert read(text, tests=["a", "b"]) == read_subjects(np.array([8, 2, 7, 15]), tests=["a", "b"])


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        ([1, 2, 3], {}, "2\\^K patterns"),
        ([1, 2, 3, 4], {"tests": ["a"]}, "2 tests, not 1"),
        ([1, 2, 3, 4], {}, "one study or two tests"),
        ([[1, 2], [3, 4]], {}, "flat list"),
        (pd.Series([5, 9], index=["neg", "pos"]), {}, "flat list"),
    ],
)
def test_bare_counts_that_are_unclear(counts, options, message):
    with pytest.raises(DataError, match=message):
        read_data(counts, **options)


LONG = "subject,test,result,population\n" + "".join(
    f"s{at},{test},{result},{place}\n"
    for at, (*results, place) in enumerate(ROWS)
    for test, result in zip(CLEAN.tests, results, strict=True)
    if result is not None
)


def test_long_form():
    assert read(LONG) == CLEAN
    assert read(LONG, tests=["pcr"]).tests == ("pcr",)
    renamed = LONG.replace("subject,test,result", "who,what,found")
    assert read(renamed, columns={"subject": "who", "test": "what", "result": "found"}) == CLEAN


def test_long_form_with_subjects_numbered_within_populations():
    assert read(LONG.replace("s3", "s0").replace("s4", "s1").replace("s5", "s2")) == CLEAN


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LONG + "s0,pcr,0,x\n", {}, "row 13: subject 's0' has a second result for 'pcr'"),
        (LONG + "s4,smear,odd,y\n", {}, "column 'smear', row 13: 'odd'"),
        (LONG + "s4,smear,1,x\n", {}, "subject 's4' has another value"),
        (LONG.replace("subject", "who"), {}, "no column is known as the subject"),
        ("1,0,1\n0,0,1\n1,1,1\n", {}, "no header"),
        ("s1,1,0\ns2,0,0\ns3,1,1\n", {}, "no header"),
        ("a,b\n", {}, "no rows"),
        ("a,b,a\n1,0,1\n", {}, "more than one column is called 'a'"),
        ("a,,b\n1,0,1\n0,1,1\n0,0,0\n", {}, "column 2 holds results but has no name"),
        (written() + "1,0\n", {}, "row 8 has 2 cells where the header has 3"),
        (written() + "1,0,y,5\n", {}, "row 8 has 4 cells"),
        (written() + '1,0,"y\n0,0,y\n', {}, "stray quote"),
        (written() + "1,0,Total\n0,0,Total\n", {}, "totals in rows 8 and 9"),
        ("a,b,age\n1,0,3\n0,0,4\n0,0,5\n\n,,4\n", {}, "no results in row 6"),
        (written(), {"where": {"population": "z"}}, "has no value 'z'"),
        (written(), {"where": "pcr == 1"}, "where: expected a mapping"),
        (written(), {"test": ["pcr"]}, "Did you mean 'tests'"),
        (written(), {"tests": 3}, "tests: expected a list"),
        (written(), {"tests": []}, "no column is a test"),
        (written(), {"count": ["pcr"]}, "count: expected the name"),
        (written(), {"missing": [[9]]}, "missing: expected a value"),
        (written(), {"sheet": 1}, "sheet does not apply to a text file"),
        (written(), {"header": 0}, "header: expected"),
        (written(), {"separator": "tab"}, "separator: expected one character"),
        (written(), {"encoding": "unknown"}, "not an encoding"),
    ],
)
def test_mistakes(text, options, message):
    with pytest.raises(DataError, match=message):
        read(text, **options)


def test_where():
    subjects = read(written(), where={"population": "Y"})
    assert (subjects.size, subjects.populations) == (3, ("y",))
    assert "Kept 3 of 6 rows" in str(subjects)
    assert read(written(), where={"smear": [0, 1]}).tests == CLEAN.tests


def test_tests_named_by_numbers_need_the_header_option():
    assert read("1,2,3\n1,0,1\n0,0,1\n", header=1).tests == ("1", "2", "3")


def test_a_test_with_no_positives_is_still_a_test():
    assert read("a,b,lab\nR,NR,x\nNR,NR,x\n", positive="R").tests == ("a", "b")
