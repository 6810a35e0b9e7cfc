"""Study data as people save them."""

import io

import pytest

from pymc_dx.data import read_data, read_studies, read_subjects
from pymc_dx.errors import DataError

COUNTS = [[15, 2, 6, 50], [9, 0, 3, 21], [24, 7, 1, 88]]
LABELS = ("Étude A 2001", "Study B 2005", "Study C 2009")


def read(text, **options):
    return read_data(io.BytesIO(text.encode()), **options)


def written(header="study,tp,fp,fn,tn", row="{name} {year},{tp},{fp},{fn},{tn}"):
    lines = [
        row.format(name=label[:-5], year=label[-4:], tp=tp, fp=fp, fn=fn, tn=tn, ill=tp + fn, well=fp + tn)
        for label, (tp, fp, fn, tn) in zip(LABELS, COUNTS, strict=True)
    ]
    return "\n".join([header, *lines, ""])


@pytest.mark.parametrize(
    "text",
    [
        written(),
        "\ufeff"
        + written("Author,Year,TN,FN,TP,FP", "{name},{year},{tn},{fn},{tp},{fp}").replace("\n", "\r\n"),
        written().replace(",", "\t").replace("\n", "\r"),
        "Table 1. Studies;;;;\n;;;;\n"
        + written("Study ID,True positives,False-positive (FP),false_neg,No. of TN").replace(",", ";"),
        written("study,++,-+,+-,--", "{name} {year},{tp},{fn},{fp},{tn}"),
        written("study,TP,cases,TN,controls", "{name} {year},{tp},{ill},{tn},{well}"),
        written("study,Ref+ Ag+,Ref- Ag+,Ref+ Ag-,Ref- Ag-"),
        written() + "Total,48,9,10,159\n",
        written() + "\nTOTAL (3 studies),48,9,10,159\nAbbreviations: TP, true positives\n",
    ],
)
def test_ordinary_layouts_need_no_option(text):
    studies = read(text)
    assert (studies.labels, studies.counts.tolist()) == (LABELS, COUNTS)


def test_the_layout_of_the_r_package():
    studies = read('"","++","+-","-+","--"\n"1",15,2,6,50\n"2",9,0,3,21\n"3",24,7,1,88\n')
    assert (studies.labels, studies.counts.tolist()) == (("Study 1", "Study 2", "Study 3"), COUNTS)


def test_two_named_tests_do_not_say_which_is_the_reference():
    text = written("study,Smear+/Ag+,Smear-/Ag+,Smear+/Ag-,Smear-/Ag-")
    with pytest.raises(DataError, match="whether Smear or Ag is the reference"):
        read(text)
    assert read(text, reference_test="smear").counts.tolist() == COUNTS
    assert read(text, reference_test="Ag").counts[0].tolist() == [15, 6, 2, 50]
    cells = {"tp": "Smear+/Ag+", "fp": "Smear-/Ag+", "fn": "Smear+/Ag-", "tn": "Smear-/Ag-"}
    assert read(text, columns=cells).counts.tolist() == COUNTS


def test_position_never_names_a_cell():
    with pytest.raises(DataError, match="no column gives tp, fp, fn and tn"):
        read_studies(io.StringIO(written("study,a,b,c,d")))
    assert read(written("study,a,b,c,d"), columns={"tp": "a", "fp": "b", "fn": "c", "tn": "d"}) == read(
        written()
    )


def test_a_covariate_called_total_is_not_a_total():
    text = written("antibody,study,tp,fp,fn,tn", "Total,{name} {year},{tp},{fp},{fn},{tn}")
    assert read(text).counts.tolist() == COUNTS


def test_where():
    text = written("author,year,tp,fp,fn,tn", "{name},{year},{tp},{fp},{fn},{tn}")
    assert read(text, where={"year": [2001, 2009]}).labels == LABELS[::2]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (written() + ",,,,\n,48,,10,\n,0.83,,,\n", {}, "no study is named in rows 6 and 7"),
        (written() + "Everything,48,9,10,159\n", {}, "row 5 .* is the sum of all the other rows"),
        (written("tp,fp,fn,tn", "{tp},{fp},{fn},{tn}") + "48,9,10,159\n", {}, "sum of all the other rows"),
        (written() + "Study D 2010,,,,\n", {}, "study 'Study D 2010' .* absent"),
        (written() + "Study D: second cohort,,,,\n", {}, "study 'Study D: second cohort' .* absent"),
        (written("study,tp,fp,fn,TN %"), {}, "no column gives tn"),
        (written(), {"columns": {"tpp": "tp"}}, "Did you mean 'tp'"),
        (written(), {"positive": 1}, "positive does not apply to study data"),
    ],
)
def test_mistakes(text, options, message):
    with pytest.raises(DataError, match=message):
        read(text, **options)


def test_each_reader_points_to_the_other():
    with pytest.raises(DataError, match=r"dx\.read_studies"):
        read_subjects(io.StringIO(written()))
    with pytest.raises(DataError, match=r"dx\.read_subjects"):
        read_studies(io.StringIO("a,b\n1,0\n0,0\n"))
