"""Tell a file's tests from its other columns, and ask wherever a column could be either."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from pymc_dx.data import options
from pymc_dx.data.coding import FAMILIES, RESULTS, UNTESTED
from pymc_dx.data.subject_columns import RESERVED, is_trait, may_be_count, names_a_test
from pymc_dx.data.table import Column, Table, spelling
from pymc_dx.data.values import NUMBER, has_identifier_name, is_identifier
from pymc_dx.errors import DataError, listing

_FAMILY = {word: family for family, sides in FAMILIES.items() for word in ",".join(sides).split(",")}
# Nothing but a test is positive or negative, whereas anything can be yes or no.
_FAMILY |= {word: "pos/neg" for word, family in _FAMILY.items() if family == "+/-"}
_TELLING = {word for word, family in _FAMILY.items() if family == "pos/neg"} - {"p", "n", "-"}


def find_tests(table: Table, others: Collection[str], given: Mapping[str, object]) -> list[str]:
    """The names of the tests. `others` have another role, and `given` are the reader's options."""
    candidates = [
        column
        for column in table
        if column.name and column.name not in others and spelling(column.name) not in RESERVED
    ]
    names = [column.name for column in candidates]
    coded, blanks = (
        [options.by_column(option, given[option], table, names) for option in group]
        for group in (("positive", "negative"), ("missing",))
    )
    tests: dict[str, str] = {}
    doubts: dict[str, str] = {}
    constant: dict[str, str] = {}
    for column in candidates:
        name = column.name
        if len(column.texts) > 1000 or is_identifier(column) or may_be_count(name):
            continue
        own = {word for side in coded for word in side.get(name, ())}
        tally = _tally(column, UNTESTED | blanks[0].get(name, frozenset()))
        if not tally:
            continue
        family = _family(tally, own)
        if family is None:
            if len(tally) == 1 and not is_trait(name):
                [constant[name]] = tally
            if _could_be_coded(column, tally) and not is_trait(name):
                doubts[name] = f"{name!r} holds {listing(map(repr, sorted(tally)), 4)}"
        elif not (is_trait(name) or has_identifier_name(name)) or tally.keys() & _TELLING:
            tests[name] = family
        elif tally.keys() <= RESULTS.keys() | own and tally.keys() != {"f"}:
            doubts[name] = f"{name!r} is coded like a test but is not named like one"

    if not tests and not doubts:
        raise DataError(
            f"no column holds test results. The columns are {listing(map(repr, table.names))}. Name the "
            "tests with tests=[...] and their values with positive= and negative=; for one study a row, "
            'name the cells with columns={"tp": ..., "fp": ..., "fn": ..., "tn": ...}.'
        )
    if len(set(tests.values())) > 1 and given["covariates"] is None:
        examples = {family: name for name, family in reversed(tests.items())}
        doubts[""] = listing(f"{name!r} is coded {family}" for family, name in reversed(examples.items()))
    if doubts:
        raise _ask(names, tests, doubts)
    _check_unnamed(table)
    # In the user's own coding, a test with no positives shows only by sharing its word with the others.
    words = {word for column in candidates if column.name in tests for word in column.spellings}
    return [name for name in names if name in tests or constant.get(name) in words]


def _tally(column: Column, untested: Collection[str]) -> dict[str, int]:
    """How many rows have each spelling, among those that have a value."""
    tally: dict[str, int] = {}
    for word, rows in zip(column.spellings, np.bincount(column.codes).tolist(), strict=True):
        if word not in untested:
            tally[word] = tally.get(word, 0) + rows
    return tally


def _family(tally: Mapping[str, int], own: Collection[str]) -> str | None:
    """How a column that is mostly results is coded. Its odd cells are then errors, not categories."""
    if tally.keys() & _TELLING:
        return "pos/neg"
    # 2 is no result until the user says so, but a column of 1 and 2 must lead to that question.
    known = {"2": "1/0"} | _FAMILY | {word: _FAMILY.get(word, "as given") for word in own}
    if tally.keys() & own - _FAMILY.keys() or (set(own) - _FAMILY.keys() and tally.keys() == {"1"}):
        known |= dict.fromkeys(sorted(tally, key=tally.__getitem__)[-2:], "as given")
    rows: dict[str, int] = {}
    for word in tally.keys() & known.keys():
        rows[known[word]] = rows.get(known[word], 0) + tally[word]
    if 2 * sum(rows.values()) < sum(tally.values()) or (len(tally) > 5 and "0" not in tally):
        return None
    if "n" in tally and "y" not in tally:
        return "pos/neg"
    return max(sorted(rows), key=rows.__getitem__)


def _could_be_coded(column: Column, tally: Mapping[str, int]) -> bool:
    """Whether a column with no usual results could still be a test, in the user's own words."""
    if len(tally) == 2 or (names_a_test(column.name) and len(tally) <= 5):
        return True
    # Two common values and a rare third, as in "R", "NR" and "equivocal".
    return (
        len(tally) == 3 and not column.matches(NUMBER).any() and 5 * min(tally.values()) < sum(tally.values())
    )


def _ask(names: Sequence[str], tests: Collection[str], doubts: Mapping[str, str]) -> DataError:
    possible = [name for name in names if name in tests or name in doubts]
    return DataError(
        f"it is unclear which columns are tests: {'; '.join(list(doubts.values())[:4])}. Name the tests with "
        f"tests=[...], choosing from {listing(map(repr, possible), 30)}. The others become covariates."
    )


def _check_unnamed(table: Table) -> None:
    for at, column in enumerate(table, 1):
        if not column.name and 2 * np.count_nonzero(column.among(RESULTS)[column.codes]) > len(table) > 2:
            raise DataError(
                f"column {at} holds results but has no name. Name it in the header, or leave it out by "
                "naming the tests with tests=[...]."
            )
