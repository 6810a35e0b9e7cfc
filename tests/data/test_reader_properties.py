"""Whatever the file, a reader gives the right result or a DataError."""

import csv
import io
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from pymc_dx.data import NOT_DONE, Studies, Subjects, read_data
from pymc_dx.errors import DataError

TESTS = ["pcr", "sérologie", "IgG / IgM", "=x$<1", "smear, direct"]
CODINGS = [("1", "0"), ("POS", "neg"), ("p", "n"), ("True", "False"), ("yes", "no"), ("1.0", "0.0")]


@st.composite
def saved(draw, rows):
    """The rows as one of the many files that hold them."""
    order = draw(st.permutations(range(len(rows[0]))))
    pad = draw(st.sampled_from(["{}", " {}", "{} "]))
    rows = [[pad.format(row[at]) for at in order] for row in rows]
    for _ in range(draw(st.integers(0, 2))):
        rows.insert(draw(st.integers(1, len(rows))), [""] * len(order))
    title = draw(st.sampled_from([[], [["Table 1"]], [["Survey, 2020", *[""] * (len(order) - 1)], []]]))
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=draw(st.sampled_from(",;\t")),
        lineterminator=draw(st.sampled_from(["\n", "\r\n", "\r"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows([*title, *rows])
    return io.BytesIO(text.getvalue().encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))))


def survives_round_trip(data):
    if isinstance(data, Studies):
        return Studies(data.to_frame()) == data
    return Subjects(data.to_frame(), tests=data.tests, covariates=list(data.covariates)) == data


@given(st.data())
def test_subjects_are_read_as_written(data):
    tests = TESTS[: data.draw(st.integers(1, len(TESTS)))]
    subject = st.tuples(*[st.sampled_from([1, 0, NOT_DONE])] * len(tests), st.sampled_from(["farm 1", "2"]))
    truth = [(*[1] * len(tests), "2"), *data.draw(st.lists(subject, max_size=12))]
    words = dict(zip((1, 0), data.draw(st.sampled_from(CODINGS)), strict=True))
    words[NOT_DONE] = data.draw(st.sampled_from(["NA", ".", "n/a"]))
    rows = [[*tests, "Population"], *([words.get(cell, cell) for cell in row] for row in truth)]

    subjects = read_data(data.draw(saved(rows)))

    frame = subjects.to_frame().fillna(dict.fromkeys(tests, NOT_DONE))
    found = {tuple(row): count for *row, count in frame[[*tests, "population", "count"]].to_numpy()}
    assert found == Counter(truth)
    assert survives_round_trip(subjects)


@given(st.data())
def test_studies_are_read_as_written(data):
    # An odd number of true negatives in all keeps any study from being the sum of the others.
    table = st.tuples(*[st.integers(0, 2000)] * 3, st.integers(1, 999).map(lambda half: 2 * half))
    truth = [(4, 0, 1, 9), *data.draw(st.lists(table, max_size=6))]
    rows = [["Study", "TP", "FP", "FN", "TN"]]
    rows += [[data.draw(st.sampled_from(["Study A", "Étude B, 2001", "=C"])), *row] for row in truth]
    if data.draw(st.booleans()):
        rows.append(["Total", *map(sum, zip(*truth, strict=True))])

    studies = read_data(data.draw(saved(rows)))

    assert list(map(tuple, studies.counts)) == truth
    assert len(set(studies.labels)) == len(truth)
    assert survives_round_trip(studies)


HEADERS = [
    ["a", "b", "population", "count"],
    ["id", "a", "age", "b"],
    ["subject", "test", "result", "population"],
    ["tp", "fp", "fn", "tn"],
    ["", "tp", "cases", "tn", "controls", "reference"],
]
ODD = [
    "",
    "NA",
    "-",
    "+",
    "2",
    "-1",
    "1,5",
    "1.234",
    "1e999",
    "Total",
    "a",
    "A",
    "count",
    '"',
    "\n",
    "٣",
    "# x",
]
OPTIONS = st.dictionaries(
    st.sampled_from(
        ["tests", "count", "population", "covariates", "positive", "missing", "where", "columns"]
    ),
    st.sampled_from(["a", 2, True, 1.5, [], ["a", "b"], {}, {"a": 1}, {"tp": "a"}, {"subject": "a"}, [{}]]),
    max_size=1,
)


@given(st.data())
def test_damaged_files_and_odd_options_never_crash(data):
    header = data.draw(st.sampled_from(HEADERS))
    row = st.lists(st.sampled_from("01"), min_size=len(header), max_size=len(header))
    rows = [list(header), *data.draw(st.lists(row, max_size=5))]
    for _ in range(data.draw(st.integers(0, 4))):
        data.draw(st.sampled_from(rows))[data.draw(st.integers(0, len(header) - 1))] = data.draw(
            st.sampled_from(ODD)
        )
    content = data.draw(saved(rows)).getvalue()
    content = content[: len(content) - data.draw(st.sampled_from([0, 0, 1, 7]))]
    try:
        outcome = read_data(io.BytesIO(content), **data.draw(OPTIONS))
    except DataError as error:
        outcome = error
    assert str(outcome)
    assert isinstance(outcome, DataError) or survives_round_trip(outcome)
