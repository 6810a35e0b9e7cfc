"""Which column of subject data is a test, the count, the population or a covariate."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymc_dx.data import limits, options
from pymc_dx.data.study_columns import holds_studies
from pymc_dx.data.table import Column, Table, letters, spelling, tidy
from pymc_dx.data.values import is_identifier
from pymc_dx.errors import DataError, listing

RESERVED = ("count", "population")

_MAYBE_COUNT = re.compile(
    r"counts?|freq(uency)?|total|observed|obs|w|wt|fweight|n|no|num|number"
    r"|(n|no|num|number)(of)?(obs|subjects|patients|animals|children|samples|cases|people)"
)
_TRAITS = re.compile(
    r"sex|gender|males?|females?|wom[ae]n|m[ae]n|adults?|juvenile|child|age|agegroup|smoker|smoking|pregnant"
    r"|vaccinated|vaccination|treated|treatment|exposed|exposure|symptomatic|urban|rural|consent|included?"
    r"|excluded?|eligible|dead|died|alive|farm|herd|flock|village|site|cent(er|re)|clinic|hospital|region"
    r"|district|country|group|arm|cohort|breed|species|parity|season|year|month|date|visit|batch|height"
    r"|bmi|comments?|notes?|remarks?"
)
_MEASURED = re.compile("test|result|assay|elisa|pcr|culture|smear|serolog|reader|rater")


@dataclass(frozen=True)
class Roles:
    """The columns of a table by role. Tests and covariates go by the user's spelling of their names."""

    tests: dict[str, Column]
    count: Column | None
    population: Column | None
    covariates: dict[str, Column]
    spare: list[Column]  # given no role: kept as covariates where they can be, unless `ignored` lists them
    ignored: dict[str, str]


def is_trait(name: str) -> bool:
    """Whether a column's name says that it describes the subject, as "sex" and "age_years" do."""
    words = [letters(name), *re.findall(r"[^\W\d_]+", name.casefold())]
    return any(map(_TRAITS.fullmatch, words)) and not names_a_test(name)


def names_a_test(name: str) -> bool:
    """Whether a column's name says that it holds a test's results."""
    return bool(_MEASURED.search(letters(name))) and not re.search("date|day|time|year", letters(name))


def may_be_count(name: str) -> bool:
    """Whether a column's name is one that people give to counts."""
    return bool(_MAYBE_COUNT.fullmatch(letters(name)))


def refuse_studies(table: Table, tests: Sequence[str] | None) -> None:
    """Point study data to the right models, unless the user has named tests among their columns."""
    if holds_studies(table) and (tests is None or not set(tests) <= set(table.names)):
        raise DataError(
            "these look like study data, with one two-by-two table a row. Fit them with dx.HSROC or "
            "dx.Bivariate, and read them with dx.read_studies or dx.Studies."
        )


def assign_roles(table: Table, tests: object, count: object, population: object, covariates: object) -> Roles:
    """Give each column the role that the options name. Without `tests`, the columns left are tests."""
    refuse_studies(table, None if tests is None else options.names("tests", tests))
    if not len(table):
        raise DataError("the data have no rows.")
    taken: dict[Column, str] = {}

    def claim(option: str, names: Sequence[str]) -> dict[str, Column]:
        found = {}
        for name in names:
            found[tidy(name)] = column = table.find(name, option)
            if column in taken:
                raise DataError(f"column {column.name!r} is named in both {taken[column]} and {option}.")
            taken[column] = option
        return found

    named_tests = claim("tests", [] if tests is None else options.names("tests", tests))
    named = claim("covariates", [] if covariates is None else options.names("covariates", covariates))
    if clash := [name for name in RESERVED if name in named_tests | named]:
        raise DataError(f"a test or covariate cannot be called {clash[0]!r}. Rename the column.")
    single: dict[str, Column] = {}
    for role, given in zip(RESERVED, (count, population), strict=True):
        if given is not None:
            [single[role]] = claim(role, [options.one_name(role, given)]).values()
    for role in RESERVED:
        found = [column.name for column in table if column not in taken and spelling(column.name) == role]
        if len(found) > 1 and role not in single:
            raise DataError(f"{listing(map(repr, found))} could each be the {role}. Choose with {role}=.")
        if found and role not in single:
            [single[role]] = claim(role, found).values()

    ignored = {
        f"column {at}": "it has no name"
        for at, column in enumerate(table, 1)
        if not column.name and column.filled().any()
    }
    spare = [column for column in table if column.name and column not in taken]
    if tests is None:
        _check_unnamed(table)
        named_tests = {column.name: column for column in spare if column.name not in RESERVED}
        spare = [column for column in spare if column.name in RESERVED]
    elif covariates is not None:
        ignored |= {column.name: "it is not named in tests= or covariates=" for column in spare}
    if not named_tests:
        raise DataError("no column is a test. Give each test a column, and name them with tests=[...].")
    limits.enforce(len(named_tests), limits.MAX_TESTS, "tests", "Name those to analyse with tests=[...].")
    return Roles(named_tests, single.get("count"), single.get("population"), named, spare, ignored)


def _check_unnamed(table: Table) -> None:
    for at, column in enumerate(table, 1):
        if not column.name and 1 < len(column.texts) <= 3 < len(table) and column.filled().mean() > 0.5:
            raise DataError(
                f"column {at} has no name, and could be a test. Name it in the header, or leave it out "
                "by naming the tests with tests=[...]."
            )


def check_not_counts(roles: Roles, keys: Sequence[NDArray[Any]]) -> None:
    """Refuse to read a table of patterns as one row a subject. `keys` are the population and results."""
    rows = len(keys[0])
    whole = [
        column
        for column in roles.spare
        if len(column.texts) <= 100_000
        and column.matches(r"[0-9]+(?:[,. ][0-9]{3})*(?:[.,]0+)?|").all()
        and column.filled().any()
        and not is_identifier(column)
    ]
    suspects = [column for column in whole if may_be_count(column.name)]
    # Subjects repeat each other's patterns, and the rows of a table of patterns never do.
    if not suspects and 4 <= rows <= 100_000 and len(np.unique(np.column_stack(keys), axis=0)) == rows:
        suspects = [column for column in whole if not is_trait(column.name) and len(column.texts) > 2]
    if suspects:
        name = suspects[0].name
        raise DataError(
            f"column {name!r} could be the number of subjects in each row. If it is, pass count={name!r}. "
            "If each row is one subject, name the column in covariates=[...], or delete it."
        )
