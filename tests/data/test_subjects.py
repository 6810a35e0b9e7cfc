"""Subjects made from DataFrames."""

import pickle

import numpy as np
import pandas as pd
import pytest

from pymc_dx.data import NOT_DONE, Subjects, limits, load_dataset
from pymc_dx.errors import DataError


@pytest.fixture
def herd():
    return pd.DataFrame(
        {
            "id": ["g1", "g2", "g3", "g4", "g5", "g6"],
            "pcr": [1, 1, 0, None, 0, None],
            "elisa": ["pos", "Pos ", "neg", "neg", "neg", None],
            "farm": ["farm 10", "farm 10", "farm 2", "farm 2", "farm 10", "farm 2"],
            "age": [2, 2, 1.5, None, 4, 3],
            "breed": ["b", "b", "a", "a", None, "b"],
        }
    )


@pytest.fixture
def subjects(herd):
    return Subjects(herd, tests=["pcr", "elisa"], population="farm")


def test_equal_rows_merge_and_nobody_is_dropped(subjects):
    assert subjects.size == 6
    assert sorted(subjects.counts) == [1, 1, 1, 1, 2]
    assert [NOT_DONE, NOT_DONE] in subjects.results.tolist()
    assert (subjects.results.dtype, subjects.counts.dtype) == (np.int8, np.int64)
    assert subjects.populations == ("farm 2", "farm 10")
    assert np.bincount(subjects.population, subjects.counts).tolist() == [3, 3]


def test_other_columns_are_typed_covariates_except_identifiers(subjects):
    assert list(subjects.covariates) == ["age", "breed"]
    assert subjects.covariates["age"].dtype == float
    assert list(subjects.covariates["breed"].cat.categories) == ["a", "b"]
    assert list(subjects.ignored) == ["id"]


def test_printing_shows_what_was_understood(subjects):
    text = " ".join(str(subjects).split())
    assert "elisa 2 3 1 Pos, pos = positive; neg = negative; blank = not done" in text
    assert "farm 2 (3) and farm 10 (3)" in text
    assert "no test done: 1 subject" in text
    assert "id: it looks like an identifier" in text


def test_order_of_rows_and_columns_does_not_matter(herd, subjects):
    assert Subjects(herd.iloc[::-1, ::-1], tests=["pcr", "elisa"], population="farm") == subjects
    swapped = Subjects(herd, tests=["elisa", "pcr"], population="farm")
    assert swapped != subjects
    assert swapped.results[:, ::-1].tolist() == subjects.results.tolist()


def test_round_trips(subjects):
    frame = subjects.to_frame()
    assert list(frame) == ["pcr", "elisa", "population", "age", "breed", "count"]
    assert Subjects(frame, tests=subjects.tests, covariates=list(subjects.covariates)) == subjects
    restored = pickle.loads(pickle.dumps(subjects))
    assert restored == subjects
    assert hash(restored) == hash(subjects)
    assert not restored.results.flags.writeable


def test_cannot_be_changed(subjects):
    with pytest.raises(AttributeError):
        subjects.tests = ()
    with pytest.raises(ValueError, match="read-only"):
        subjects.counts[0] = 9
    covariates, frame = subjects.covariates, subjects.to_frame()
    covariates.loc[:, "age"] = 0.0
    frame.loc[:, "count"] = 0
    assert (subjects.covariates["age"].max(), subjects.size) == (4, 6)


def test_declared_categories_keep_their_order_and_meaning():
    frame = pd.DataFrame(
        {
            "a": [1, 0, 1],
            "population": pd.Categorical(["NA", "EU", "NA"], ["NA", "EU"]),
            "stage": pd.Categorical([2, 1, 1], [2, 1]),
        }
    )
    subjects = Subjects(frame, covariates=["stage"])
    assert subjects.populations == ("NA", "EU")
    assert list(subjects.covariates["stage"].cat.categories) == ["2", "1"]
    assert subjects != Subjects(frame.assign(stage=pd.Categorical([2, 1, 1])), covariates=["stage"])


def test_an_index_of_populations_is_not_lost():
    frame = load_dataset("hui_walter")
    assert Subjects(frame.set_index("population")) == Subjects(frame)


def test_thirty_tests_with_covariates_merge_exactly():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 2, (300, 30))).add_prefix("t").mask(rng.random((300, 30)) < 0.1)
    frame[["x", "y", "z"]] = rng.normal(size=(300, 3))
    subjects = Subjects(pd.concat([frame, frame]), covariates=["x", "y", "z"])
    assert subjects.counts.tolist() == [2] * 300
    assert subjects.covariates["x"].tolist() == sorted(frame["x"])


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        ([2, 1, 1, 9], {"positive": 2, "missing": 9}),
        ([1, 2, 2, None], {"negative": 2}),
        ([0, 1, 1, None], {"positive": 0}),
        ([1, -1, -1, None], {"negative": -1}),
        (["no", "yes", "yes", "."], {"positive": "NO"}),
        (["R", "NR", "NR", "NA"], {"positive": {"a": "r"}}),
        (["trace", "neg", "neg", "n/a"], {"positive": ["trace"]}),
        ([1, 0, 0, "-"], {"missing": ["-"]}),
    ],
)
def test_codings_given_by_the_user(cells, options):
    frame = pd.DataFrame({"a": cells, "count": [1, 10, 100, 1000]})
    subjects = Subjects(frame, **options)
    assert dict(zip(subjects.results[:, 0], subjects.counts, strict=True)) == {1: 1, 0: 110, NOT_DONE: 1000}


def test_missing_for_tests_leaves_covariates_alone():
    frame = pd.DataFrame({"a": [1, 0, 9], "age": [9, 4, 999]})
    assert Subjects(frame, tests="a", missing=[9]).covariates["age"].tolist() == [4, 9, 999]
    assert Subjects(frame, tests="a", missing={"a": 9, "age": 999}).covariates["age"].max() == 9


def test_a_stray_word_never_makes_a_number_categorical():
    frame = pd.DataFrame({"a": [1, 0, 1, 0, 1], "age": ["3", "4", "7", "12", "<1"]})
    assert "'<1' is not a number" in Subjects(frame, tests=["a"]).ignored["age"]
    with pytest.raises(DataError, match="column 'age', row 4: '<1' is not a number"):
        Subjects(frame, covariates=["age"])


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"a": [1, 0], "count": [3, -1]}, {}, "column 'count', row 1: the count -1 is negative"),
        ({"a": [1, 0], "count": [3, 2.125]}, {}, "2.125 is not a whole number"),
        ({"a": [1, 0], "count": [3, None]}, {}, "count is absent"),
        ({"a": [1, 0], "count": [0, 0]}, {}, "no subjects"),
        ({"a": [1, 0], "count": [3, 1e30]}, {}, "above the limit"),
        ({"a": [1, 0], "count": [limits.MAX_SUBJECTS, 1]}, {}, "50,000,001 subjects"),
        ({"a": []}, {}, "no rows"),
        ({"count": [3]}, {}, "no column is a test"),
        ({"a": [1, 0], "b": [None, None]}, {}, "test 'b' was never done"),
        ({"a": [1, 0, 0.5]}, {}, "column 'a', row 2: '0.5' is neither positive nor negative"),
        ({"a": [1, 0, "-"]}, {}, "negative or not done"),
        ({"a": [0, 1, 2]}, {"positive": 2}, "neither positive nor negative"),
        ({"a": ["pos", "neg", "odd"]}, {"positive": "pos"}, "'odd' is neither"),
        ({"a": [1, 0]}, {"positive": 1, "missing": 1}, "more than one of"),
        ({"a": [1, 0], "population": ["x", None]}, {}, "row 1: the population is missing"),
        ({"a": [1, 0], "population": ["x", "y"], "count": [2, 0]}, {}, "population 'y' has no subjects"),
        ({"a": [1, 0], "population": ["North", "north"]}, {}, "both 'North' and 'north'"),
        ({"a": [1, 0], "a ": [1, 0]}, {}, "more than one column is called 'a'"),
        ({"elisa": [1, 0]}, {"tests": ["elsa"]}, "Did you mean 'elisa'"),
        ({"a": [1, 0]}, {"tests": ["a"], "covariates": ["a"]}, "in both tests and covariates"),
        ({"a": [1, 0], "n": [40, 17]}, {"tests": ["a"]}, "pass count='n'"),
        ({"a": [[1], [0]]}, {}, "holds lists"),
        ({f"t{at}": [1, 0] for at in range(31)}, {}, "31 tests, and the limit is 30"),
        ({"tp": [1], "fp": [0], "fn": [1], "tn": [1]}, {}, "dx.HSROC or dx.Bivariate"),
    ],
)
def test_mistakes(columns, options, message):
    with pytest.raises(DataError, match=message):
        Subjects(pd.DataFrame(columns), **options)


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_ROWS", "distinct rows"), ("MAX_POPULATIONS", "populations")]
)
def test_limits(monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(DataError, match=f"{message}, and the limit is 1"):
        Subjects(load_dataset("hui_walter"))
