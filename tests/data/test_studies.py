"""Studies made from DataFrames."""

import pickle

import pandas as pd
import pytest

from pymc_dx.data import Studies, limits, load_dataset
from pymc_dx.errors import DataError


@pytest.fixture
def review():
    return pd.DataFrame(
        {
            "study": ["Study B", "Study A", "Study B", "Study B (1)"],
            "tn": [40, 30, 20, 10],
            "fn": [3, 2, 1, 0],
            "fp": [5, 6, 7, 8],
            "tp": [11, 12, 13, 14],
            "reference": [1, 2, 2, 1],
            "year": [2001, 2002, None, 2004],
        }
    )


def test_cells_are_found_by_name_and_rows_keep_their_order(review):
    studies = Studies(review)
    assert studies.size == 4
    assert studies.counts[:2].tolist() == [[11, 5, 3, 40], [12, 6, 2, 30]]
    assert studies.covariates["reference"].tolist() == ["1", "2", "2", "1"]
    assert studies.covariates["year"].dtype == float


def test_shared_names_are_labelled_apart_and_pointed_out(review):
    studies = Studies(review)
    assert studies.labels == ("Study B (2)", "Study A", "Study B (3)", "Study B (1)")
    assert studies.repeated == ("Study B",)
    assert "counted twice" in str(studies)


def test_round_trips(review):
    studies = Studies(review)
    assert list(studies.to_frame()) == ["study", "tp", "fp", "fn", "tn", "reference", "year"]
    for copy in (Studies(studies.to_frame()), pickle.loads(pickle.dumps(studies))):
        assert copy == studies
        assert (copy.labels, copy.repeated) == (studies.labels, studies.repeated)
    assert studies != Studies(review.iloc[::-1])


def test_round_trip_when_a_covariate_is_named_like_a_role(review):
    frame = review.rename(columns={"reference": "gold", "year": "Reference standard"}).assign(cases=99)
    studies = Studies(frame, columns={"reference": "gold"})
    assert Studies(studies.to_frame()) == studies


def test_labels_can_be_the_index(review):
    assert Studies(review.set_index("study")) == Studies(review)


def test_group_totals_reveal_swapped_cells(review):
    assert not Studies(review.assign(cases=review.tp + review.fn)).notes
    assert "not swapped" in str(Studies(review.assign(cases=review.tp + review.fp)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fp": [5, -6, 7, 8]}, "study 'Study A' .* 'fp': the count -6 is negative"),
        ({"fp": [5, 0.5, 7, 8]}, "study 'Study A' .* not a whole number"),
        ({"fp": [5, None, 7, 8]}, "study 'Study A' .* absent"),
        ({cell: [1, 0, 1, 1] for cell in ("tp", "fp", "fn", "tn")}, "study 'Study A' .* is empty"),
        ({"study": ["A", "B", "C", "Total"]}, "looks like a total"),
        ({"True positives": 1}, "could each be tp"),
    ],
)
def test_mistakes(review, changes, message):
    with pytest.raises(DataError, match=message):
        Studies(review.assign(**changes))


def test_a_cell_cannot_exceed_its_group(review):
    with pytest.raises(DataError, match=r"study 'Study B' .* tp 11 cannot go with 10 diseased"):
        Studies(review.drop(columns="fn").assign(diseased=10))


def test_subject_data_are_pointed_to_their_models():
    with pytest.raises(
        DataError, match=r"dx\.ConditionalIndependence, dx\.FixedEffects or dx\.RandomEffects"
    ):
        Studies(load_dataset("childhood_tb"))


def test_limit(monkeypatch, review):
    monkeypatch.setattr(limits, "MAX_STUDIES", 3)
    with pytest.raises(DataError, match="4 studies, and the limit is 3"):
        Studies(review)
