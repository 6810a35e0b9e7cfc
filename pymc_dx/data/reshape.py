"""Put the two other layouts of subject data, long form and a bare vector, into one column a test."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pymc_dx.data import limits, options
from pymc_dx.data.coding import RESULTS
from pymc_dx.data.table import Column, Table, spelling
from pymc_dx.data.values import absent, categories, has_identifier_name
from pymc_dx.errors import DataError, listing, suggestion

_LONG_NAMES = {
    "subject": ("subject", "subjectid", "patient", "patientid", "id", "animal", "sample", "individual"),
    "test": ("test", "testname", "testtype", "assay", "method", "rater", "reader", "variable", "name"),
    "result": ("result", "testresult", "results", "outcome", "rating", "value"),
}


def from_vector(counts: Column, tests: object) -> tuple[Table, list[str]]:
    """The patterns of 2^K counts, from all positive to all negative, the last test changing fastest."""
    length = len(counts.codes)
    size = length.bit_length() - 1
    if size < 1 or length != 2**size:
        raise DataError(
            f"there are {length} counts, but K tests have 2^K patterns (2, 4, 8, 16, ...). "
            "Give a count for every pattern, with 0 for those that nobody had."
        )
    limits.enforce(length, limits.MAX_ROWS, "patterns", "Give a table of the observed patterns instead.")
    names = [f"test{at + 1}" for at in range(size)] if tests is None else options.names("tests", tests)
    if len(names) != size:
        raise DataError(f"tests: {length} counts are the patterns of {size} tests, not {len(names)}.")
    rows = pd.RangeIndex(1, length + 1)
    columns = [
        Column.from_texts(name, ["1", "0"], (np.arange(length) >> (size - 1 - at)) & 1, rows)
        for at, name in enumerate(names)
    ]
    note = f"The counts run from all positive to all negative, with {names[-1]} changing fastest."
    return Table((*columns, replace(counts, name="count", rows=rows)), rows, (note,)), names


def long_columns(table: Table, columns: object, tests: Sequence[str] | None) -> dict[str, Column] | None:
    """The subject, test and result columns, if the data have one row a result."""
    found = {}
    for role, name in options.mapping("columns", columns, '{"subject": "id"}').items():
        if role not in _LONG_NAMES:
            raise DataError(
                f"columns: {role!r} is not a role in subject data. {suggestion(role, _LONG_NAMES)}"
            )
        found[role] = table.find(options.one_name("columns", name), "columns")
    if len(set(found.values())) < len(found):
        raise DataError("columns: subject, test and result must be three different columns.")
    told = bool(found)
    for role in ("result", "test", "subject"):
        known = table.called(_LONG_NAMES[role])
        known += [column for column in table if role == "subject" and has_identifier_name(column.name)]
        if role not in found and (free := [column for column in known if column not in found.values()]):
            found[role] = free[0]
    if not told:
        if "test" not in found or "result" not in found or (tests and set(tests) <= set(table.names)):
            return None
        # A test that is called "test" holds results, and a "name" that never repeats is a subject's.
        if found["test"].among(RESULTS).all() or found["test"].among(["", "0", "1"]).all():
            return None
        if len(found["test"].texts) > min(len(table) - 1, 1000):
            return None
    if lacking := [role for role in _LONG_NAMES if role not in found]:
        raise DataError(
            f"the data have one row a result, but no column is known as the {listing(lacking)}. Name it, "
            f"as in columns={{{lacking[0]!r}: ...}}. If each row is one subject, name the tests with tests=."
        )
    return found


def from_long(
    table: Table, found: dict[str, Column], tests: Sequence[str] | None, population: Column | None
) -> tuple[Table, list[str]]:
    """One row a subject, and the names of the tests. A result that has no row was not done."""
    subject, test, result = (found[role] for role in _LONG_NAMES)
    for role, column in (("subject", subject), ("test", test)):
        if (blank := absent(column)).any():
            raise DataError(f"{column.place(column.first(blank))}: the {role} is missing. Fill it in.")
    limits.enforce(len(test.texts), limits.MAX_COLUMNS, "tests", f"Check column {test.name!r}.")
    kinds = categories(test)
    names = list(pd.unique(kinds)) if tests is None else list(tests)
    limits.enforce(len(names), limits.MAX_TESTS, "tests", "Name those to analyse with tests=[...].")
    codes = {spelling(name): code for code, name in enumerate(kinds.categories)}
    if unknown := [name for name in names if spelling(name) not in codes]:
        hint = suggestion(unknown[0], kinds.categories)
        raise DataError(f"tests: column {test.name!r} has no test {unknown[0]!r}. {hint}")

    def repeats(who: np.ndarray) -> np.ndarray:
        wanted = np.isin(kinds.codes, [codes[spelling(name)] for name in names])
        return pd.Index(who * len(codes) + kinds.codes).duplicated() & wanted

    # "A7" and "a7" are one subject: taken as two, each would seem to lack the other's results.
    who = pd.factorize(subject.texts.str.lower())[0][subject.codes]
    if population and repeats(who).any():
        # Subjects are often numbered afresh in each population.
        who = who * len(population.texts) + population.codes
    who = pd.factorize(who)[0]
    if (twice := repeats(who)).any():
        row = int(twice.argmax())
        raise DataError(
            f"row {table.rows[row]}: subject {subject.cell(row)!r} has a second result for "
            f"{test.cell(row)!r}. Keep one with where=, give repeats their own test names, or pass "
            "population= if subjects are numbered within populations."
        )
    first = np.unique(who, return_index=True)[1]
    rows = table.rows[first]

    columns = []
    for name in names:
        at = np.flatnonzero(kinds.codes == codes[spelling(name)])
        cells, source = np.full(len(first), len(result.texts)), first.copy()
        cells[who[at]], source[who[at]] = result.codes[at], at
        column = Column.from_texts(name, [*result.texts, ""], cells, table.rows[source])
        columns.append(column.take(np.arange(len(first)), column.rows))
    notes = [
        f"Read as one row a result: {listing(f'{role} in {found[role].name!r}' for role in _LONG_NAMES)}."
    ]
    if others := [name for name in kinds.categories if spelling(name) not in map(spelling, names)]:
        notes.append(f"Left out the results of {listing(others)}, not named in tests=.")
    for column in table:
        if column in found.values():
            continue
        filled, source = column.filled(), first.copy()
        source[who[filled]] = np.flatnonzero(filled)
        if not (varies := filled & (column.codes != column.codes[source][who])).any():
            columns.append(column.take(source, rows))
        elif column is population or spelling(column.name) == "count":
            row = int(varies.argmax())
            raise DataError(
                f"{column.place(row)}: subject {subject.cell(row)!r} has another value in another row. "
                "Give each subject one."
            )
        else:
            notes.append(f"Left out column {column.name!r}, which varies within a subject.")
    return replace(table, columns=tuple(columns), rows=rows, notes=(*table.notes, *notes)), names
