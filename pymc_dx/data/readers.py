"""Read subjects or studies from the files that users have."""

import os
from collections.abc import Mapping, Sequence
from typing import IO, Any

import numpy as np
import pandas as pd

from pymc_dx.data import files, layout, reshape
from pymc_dx.data import options as check
from pymc_dx.data.find_tests import find_tests
from pymc_dx.data.studies import TOTAL, Studies, label_column
from pymc_dx.data.study_columns import ROLES, find_columns, holds_studies
from pymc_dx.data.subject_columns import refuse_studies
from pymc_dx.data.subjects import Subjects
from pymc_dx.data.table import Column, Table, spelling
from pymc_dx.data.values import Numbers
from pymc_dx.errors import DataError, suggestion

type Source = str | os.PathLike[str] | IO[Any] | pd.DataFrame | pd.Series | Sequence[int] | np.ndarray

_FILE = ("sheet", "header", "encoding", "separator")
_SHARED = (*_FILE, "where", "columns", "missing", "decimal")
SUBJECT_OPTIONS = ("tests", "count", "population", "covariates", "positive", "negative", *_SHARED)
STUDY_OPTIONS = ("reference_test", *_SHARED)
OPTIONS = (*SUBJECT_OPTIONS, "reference_test")


def read_subjects(source: Source, /, **options: Any) -> Subjects:
    """Read the results of several tests on the same subjects. Print the result to see what was understood.

    Parameters
    ----------
    source
        A text, Excel or Stata file (a path, or open), a DataFrame, or 2^K counts from all positive
        to all negative with the last test changing fastest.
    tests, count, population, covariates, positive, negative, missing, decimal
        As for `Subjects`, except that without `tests` the columns that hold results are found, and
        an error asks where that is unclear.
    columns
        For data with one row a result, the columns that are "subject", "test" and "result".
    where
        A mapping from columns to the value, or list of values, that a row must have to be kept.
    sheet, header
        The sheet (a name, or a number from 1) and the row of the header (from 1).
    encoding, separator
        Those of a text file, where the detected ones are wrong.

    Examples
    --------
    >>> read_subjects([38, 2, 87, 35], tests=["stool", "serology"]).size
    162
    """
    given = _complete(options, SUBJECT_OPTIONS, "subject data")
    return _subjects(_open(source, given), given)


def read_studies(source: Source, /, **options: Any) -> Studies:
    """Read one two-by-two table a study. Print the result to see what was understood.

    Parameters
    ----------
    source
        A text, Excel or Stata file (a path, or open), or a DataFrame.
    columns, reference_test, missing, decimal
        As for `Studies`.
    where, sheet, header, encoding, separator
        As for `read_subjects`.
    """
    given = _complete(options, STUDY_OPTIONS, "study data")
    return _studies(_open(source, given), given)


def read_data(source: Source, /, **options: Any) -> Subjects | Studies:
    """Read subjects or studies, whichever the header or the options show. See `read_subjects`."""
    given = _complete(options, OPTIONS, "")
    table = _open(source, given)
    if isinstance(table, Column):
        studies = False
        if len(table.codes) == 4 and given["tests"] is None:
            raise DataError("four bare counts could be one study or two tests. Name the tests with tests=.")
    else:
        roles = check.mapping("columns", given["columns"], '{"tp": "hits"}').keys()
        studies = given["reference_test"] is not None or bool(roles & set(ROLES))
        studies = studies or (holds_studies(table) and given["tests"] is None)
    if studies:
        return _studies(table, _complete(options, STUDY_OPTIONS, "study data"))
    return _subjects(table, _complete(options, SUBJECT_OPTIONS, "subject data"))


def _complete(options: Mapping[str, Any], known: Sequence[str], kind: str) -> dict[str, Any]:
    """Every known option, as None where it was not given."""
    if unknown := [name for name in options if name not in OPTIONS]:
        raise DataError(f"there is no option {unknown[0]!r}. {suggestion(unknown[0], known)}")
    files.refuse_options(dict(options), kind, allowed=known)
    return {name: options.get(name) for name in known}


def _open(source: Source, given: Mapping[str, Any]) -> Table | Column:
    """The source's table without its empty rows, or its counts if it is a bare vector."""
    if isinstance(source, pd.DataFrame):
        files.refuse_options({name: given[name] for name in _FILE}, "a DataFrame")
        return layout.drop_empty(Table.from_frame(source, index=True))
    if isinstance(source, list | tuple | np.ndarray | pd.Series):
        files.refuse_options({name: given[name] for name in _FILE}, "a list of counts")
        cells = np.asarray(source, dtype=object)
        # The labels of value_counts() or groupby() may be in any order, and reading past them would misread.
        if cells.ndim != 1 or (isinstance(source, pd.Series) and not isinstance(source.index, pd.RangeIndex)):
            raise DataError("expected a flat list of counts, or a DataFrame with a column for each test.")
        return Column.from_series("count", pd.Series(cells))
    grid = files.load(source, sheet=given["sheet"], encoding=given["encoding"], separator=given["separator"])
    if isinstance(grid, Table):
        files.refuse_options({"header": given["header"]}, "a Stata file")
        return layout.drop_empty(grid)
    return layout.bare_counts(grid) or layout.drop_empty(layout.find_table(grid, given["header"]))


def _studies(table: Table | Column, given: Mapping[str, Any]) -> Studies:
    if isinstance(table, Column):
        raise DataError("bare counts do not say which is which. Give them the header tp, fp, fn, tn.")
    table, _ = layout.select(table, given["where"])
    label = label_column(table, find_columns(table, given["columns"], given["reference_test"]))
    totals = layout.leading(table, TOTAL)
    if label:
        # "Total" at the start of a named study's row is a covariate, such as the class of antibody.
        totals = np.where(label.filled(), label.matches(TOTAL)[label.codes], totals)
    elif totals.sum() > 1 or totals[:-1].any():
        raise _stray_totals(table, totals)
    if totals.any():
        table = table.take(~totals, f"Skipped {table.name_rows(totals)}: a total.")
    studies = Studies(
        table, **{name: given[name] for name in ("columns", "reference_test", "missing", "decimal")}
    )
    if studies.size > 2 and (sums := (2 * studies.counts == studies.counts.sum(axis=0)).all(axis=1)).any():
        raise DataError(
            f"{table.name_rows(sums)} ({studies.labels[sums.argmax()]!r}) is the sum of all the other rows. "
            'If it is a total, call it "Total" or delete it; if it is a study, use dx.Studies(frame).'
        )
    return studies


def _subjects(table: Table | Column, given: Mapping[str, Any]) -> Subjects:
    if isinstance(table, Column):
        files.refuse_options(dict(given), "bare counts", allowed=["tests", "decimal", *_FILE])
        table, names = reshape.from_vector(table, given["tests"])
        return Subjects(table, tests=names, decimal=given["decimal"])
    tests = None if given["tests"] is None else check.names("tests", given["tests"])
    refuse_studies(table, tests)
    if not len(table):
        raise DataError("the data have no rows.")
    last_block = _last_block(table)
    table, constant = layout.select(table, given["where"])
    covariates = [] if given["covariates"] is None else check.names("covariates", given["covariates"])
    others = [*constant, *(table.find(name, "covariates").name for name in covariates)]
    population = _named(table, given, "population", ["population"], [*others, *(tests or [])])

    if long := reshape.long_columns(table, given["columns"], tests):
        table, tests = reshape.from_long(table, long, tests, population)
    elif table.columns[0].name not in others:
        table = _drop_total(table)
    population = _named(table, given, "population", ["population"], [*others, *(tests or [])])
    if population and len(population.texts) > 1 and (totals := population.matches(f"{TOTAL}|all")).any():
        raise _stray_totals(table, totals[population.codes])
    count = _named(table, given, "count", ["count", "counts", "freq", "frequency"], [*others, *(tests or [])])
    if tests is None:
        tests = find_tests(
            table, [*others, *(column.name for column in (count, population) if column)], given
        )
    if tests and not long:
        _check_end(table, [table.find(name, "tests") for name in tests], count, last_block, given)
    passed = {name: given[name] for name in ("covariates", "positive", "negative", "missing", "decimal")}
    return Subjects(
        table,
        tests=tests,
        count=count.name if count else None,
        population=population.name if population else None,
        **passed,
    )


def _named(
    table: Table, given: Mapping[str, Any], option: str, usual: Sequence[str], others: Sequence[str]
) -> Column | None:
    """The column that an option names, or else the one with a usual name and no other role."""
    if given[option] is not None:
        return table.find(check.one_name(option, given[option]), option)
    taken = set(map(spelling, others)) - {option}
    found = [column for column in table.called(usual) if spelling(column.name) not in taken]
    found = [column for column in found if column.name == option] or found
    if len(found) > 1:
        raise DataError(
            f"{found[0].name!r} and {found[1].name!r} could each be the {option}. Choose with {option}=."
        )
    return found[0] if found else None


def _drop_total(table: Table) -> Table:
    totals = layout.leading(table, TOTAL)
    if not totals.any():
        return table
    if totals[:-1].any():
        raise _stray_totals(table, totals)
    return table.take(~totals, f"Skipped {table.name_rows(totals)}: a total.")


def _stray_totals(table: Table, rows: np.ndarray) -> DataError:
    return DataError(
        f"there seem to be totals in {table.name_rows(rows)}, which would count subjects twice. "
        "Delete them, leave them out with where=, or rename them if they are data."
    )


def _last_block(table: Table) -> Any:
    """The first row after the last gap in the rows, if there is one."""
    if table.rows.dtype.kind != "i" or not table.rows.is_monotonic_increasing:
        return None
    gaps = np.flatnonzero(np.diff(table.rows) > 1)
    return table.rows[gaps[-1] + 1] if len(gaps) else None


def _check_end(
    table: Table, tests: Sequence[Column], count: Column | None, last_block: Any, given: Mapping[str, Any]
) -> None:
    """Refuse working under the table, which would otherwise pass for subjects with no test done."""
    blank = ~np.logical_or.reduce([column.filled() for column in tests], initial=False)
    if not blank[-1] or blank.all():
        return
    if (
        last_block is not None
        and (below := np.asarray(table.rows >= last_block)).any()
        and blank[below].all()
    ):
        raise DataError(
            f"there are no results in {table.name_rows(below)}, under a gap in the table. Delete notes and "
            "working; for a subject with no test done, write NA."
        )
    if count:
        counts = Numbers(check.decimal_mark(given["decimal"]), table.separator).counts(count)
        if 2 * counts[-1] == counts.sum() and len(counts) > 2:
            raise DataError(
                f"row {table.rows[-1]} has no results, and its count is the sum of the others. If it is a "
                "total, delete it; if these are subjects with no test done, write NA as their results."
            )
