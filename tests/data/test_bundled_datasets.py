"""The bundled data sets against their published totals."""

import pytest

from pymc_dx.data import Studies, Subjects, load_dataset, read_subjects
from pymc_dx.errors import DataError


@pytest.mark.parametrize(
    ("name", "size", "positives"),
    [
        ("childhood_tb", 749, {"culture": 122, "xpert": 106, "smear": 42, "tst": 321, "cxr": 249}),
        ("strongyloides", 162, {"stool": 40, "serology": 125}),
        ("hui_walter", 1877, {"mantoux": 936, "tine": 947}),
    ],
)
def test_subject_sets(name, size, positives):
    subjects = Subjects(load_dataset(name))
    assert subjects.size == size
    assert dict(zip(subjects.tests, subjects.counts @ subjects.results, strict=True)) == positives


def test_tb_patterns_are_in_the_papers_order():
    frame = load_dataset("childhood_tb")
    assert read_subjects(frame["count"].tolist(), tests=list(frame)[:5]) == Subjects(frame)


def test_study_sets():
    mri, in_house = Studies(load_dataset("mri")), Studies(load_dataset("in_house"))
    assert (mri.size, mri.counts[4].tolist()) == (10, [1, 1, 6, 16])
    assert in_house.counts[-1].tolist() == [31, 7, 11, 63]
    assert "".join(in_house.covariates["reference"]) == "aabbccccccc"


def test_unknown_name():
    with pytest.raises(DataError, match="Did you mean 'childhood_tb'"):
        load_dataset("childhood")
