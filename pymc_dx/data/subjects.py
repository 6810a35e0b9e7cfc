"""The results of several tests on the same subjects: the data of the latent class models."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pymc_dx.data import limits, options
from pymc_dx.data.coding import NOT_DONE, codings, read_results
from pymc_dx.data.frozen import Frozen, aligned, counted
from pymc_dx.data.options import ByColumn
from pymc_dx.data.subject_columns import RESERVED, Roles, assign_roles, check_not_counts
from pymc_dx.data.table import Column, Table
from pymc_dx.data.values import Numbers, absent, categories, is_identifier
from pymc_dx.errors import DataError, listing


class Subjects(Frozen):
    """Validated results of binary tests, with equal rows merged.

    Parameters
    ----------
    frame
        One row a subject, or one row a pattern with its count.
    tests
        The columns that are tests, in order. By default, every column that has no other role.
    count, population
        The columns with these roles. Columns called "count" and "population" need no option.
    covariates
        The columns to keep as covariates. By default, where `tests` is given, all the others
        except identifiers.
    positive, negative, missing
        Values to read as such, beside the usual spellings: for all the tests, or as a mapping by
        column. Only a mapping applies `missing` to a covariate.
    decimal
        "." or ",", for numbers held as text that do not show which it is.

    Attributes
    ----------
    tests : tuple of str
    results : int8 array (rows, tests)
        1, 0 or `NOT_DONE`. The rows are distinct, and their order depends on neither the order of
        the input's rows nor that of its columns.
    counts : int64 array (rows,)
        The subjects in each row, always above 0.
    populations : tuple of str
        Empty where the data have no population column.
    population : int64 array (rows,)
        Each row's place in `populations`, or 0 where there are none.
    notes : tuple of str
        What was done to the source, such as rows skipped. Notes play no part in `==`.

    Examples
    --------
    >>> frame = pd.DataFrame({"elisa": ["pos", "neg", "pos"], "pcr": [1, 0, 1]})
    >>> Subjects(frame).counts.tolist()
    [2, 1]
    """

    tests: tuple[str, ...]
    results: NDArray[np.int8]
    counts: NDArray[np.int64]
    populations: tuple[str, ...]
    population: NDArray[np.int64]
    _codings: tuple[str, ...]
    _sources: Mapping[str, str]

    def __init__(
        self,
        frame: pd.DataFrame | Table,
        *,
        tests: Sequence[str] | None = None,
        count: str | None = None,
        population: str | None = None,
        covariates: Sequence[str] | None = None,
        positive: ByColumn | None = None,
        negative: ByColumn | None = None,
        missing: ByColumn | None = None,
        decimal: str | None = None,
    ) -> None:
        # An index of subjects is no test, but one of populations, as groupby makes, must not be lost.
        levels = frame.index.names if isinstance(frame, pd.DataFrame) else []
        table = Table.from_frame(
            frame, index="population" in levels or bool(population and population in levels)
        )
        roles = assign_roles(table, tests, count, population, covariates)
        numbers = Numbers(options.decimal_mark(decimal), table.separator)
        given = codings(table, [column.name for column in roles.tests.values()], positive, negative, missing)
        read = read_results(list(roles.tests.values()), given)
        results = {name: values for name, (values, _) in zip(roles.tests, read, strict=True)}

        counts = numbers.counts(roles.count) if roles.count else np.ones(len(table), dtype=np.int64)
        limits.enforce(int(counts.sum()), limits.MAX_SUBJECTS, "subjects", "Check the counts.")
        if not counts.any():
            raise DataError("every count is 0, so there are no subjects.")
        for name, values in results.items():
            if not counts[values != NOT_DONE].any():
                raise DataError(f"test {name!r} was never done. Leave it out by naming the others in tests=.")

        blanks = options.by_column("missing", missing, table, [])
        populations, membership = _populations(roles.population, counts, blanks)
        if not roles.count:
            check_not_counts(roles, [membership, *results.values()])
        kept, ignored = _covariates(roles, numbers, blanks)

        keys = [membership, *(_ranks(kept[name]) for name in sorted(kept))]
        first, totals = _merge([*keys, *(1 - results[name] for name in sorted(results))], counts)
        sources = {"count": roles.count, "population": roles.population}
        self.__setstate__(
            {
                "tests": tuple(results),
                "results": np.column_stack([values[first] for values in results.values()]),
                "counts": totals,
                "populations": populations,
                "population": membership[first].astype(np.int64),
                "notes": table.notes,
                "_covariates": pd.DataFrame(
                    {name: _select(values, first) for name, values in kept.items()},
                    index=pd.RangeIndex(len(first)),
                ),
                "_ignored": ignored,
                "_codings": tuple(sentence for _, sentence in read),
                "_sources": {role: column.name for role, column in sources.items() if column},
            }
        )

    @property
    def size(self) -> int:
        """The number of subjects."""
        return int(self.counts.sum())

    def to_frame(self) -> pd.DataFrame:
        """The data in the layout of the bundled sets: tests, population if any, covariates and count."""
        columns: dict[str, Any] = {
            test: pd.arrays.IntegerArray(values.astype(np.int64), values == NOT_DONE)
            for test, values in zip(self.tests, self.results.T, strict=True)
        }
        if self.populations:
            columns["population"] = pd.Categorical.from_codes(self.population, pd.Index(self.populations))
        columns |= {str(name): values for name, values in self._covariates.items()}
        return pd.DataFrame(columns | {"count": self.counts})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Subjects):
            return NotImplemented
        return (
            (self.tests, self.populations) == (other.tests, other.populations)
            and np.array_equal(self.results, other.results)
            and np.array_equal(self.counts, other.counts)
            and np.array_equal(self.population, other.population)
            and self._same_covariates(other)
        )

    def __hash__(self) -> int:
        return hash((self.tests, self.populations, self.size, len(self.counts)))

    def __repr__(self) -> str:
        return f"<Subjects: {counted(self.size, 'subject')}; tests {listing(self.tests, limits.MAX_TESTS)}>"

    def __str__(self) -> str:
        source = self._sources.get("count")
        layout = f"counts from column {source!r}" if source else "read as one row a subject"
        tallies = [(self.counts @ (self.results == result)).tolist() for result in (1, 0, NOT_DONE)]
        lines = [
            f"{counted(self.size, 'subject')} in {counted(len(self.counts), 'distinct row')} ({layout})",
            "Columns taken as tests:",
            *aligned(
                ["test", "positive", "negative", "not done", "coding"],
                zip(self.tests, *tallies, self._codings, strict=True),
            ),
        ]
        if untested := int(self.counts[(self.results == NOT_DONE).all(axis=1)].sum()):
            lines.append(f"Kept with no test done: {counted(untested, 'subject')}")
        if not source and self.size == len(self.counts) == 2 ** len(self.tests) > 2:
            lines.append("There is one row for each pattern. If the counts are missing, add them.")
        if self.populations:
            sizes = np.bincount(self.population, self.counts).astype(int)
            each = [f"{name} ({size:,})" for name, size in zip(self.populations, sizes, strict=True)]
            lines += [
                f"{counted(len(each), 'population')} from column {self._sources['population']!r}:",
                f"  {listing(each, 30)}",
            ]
        return "\n".join([*lines, *self._closing_lines()])


def _populations(
    column: Column | None, counts: NDArray[np.int64], missing: Mapping[str, frozenset[str]]
) -> tuple[tuple[str, ...], NDArray[Any]]:
    """The names of the populations, and each row's place among them."""
    if column is None:
        return (), np.zeros(len(counts), dtype=np.int8)
    remedy = f"Check that column {column.name!r} is the population."
    limits.enforce(len(column.texts), limits.MAX_POPULATIONS, "populations", remedy)
    if (blank := absent(column, missing.get(column.name, ()))).any():
        row = column.first(blank)
        written = f" ({column.cell(row)!r})" if column.cell(row) else ""
        raise DataError(
            f"{column.place(row)}: the population is missing{written}. Name it in every row; "
            "subjects of unknown origin can be a population of their own."
        )
    values = categories(column)
    sizes = np.bincount(values.codes, counts, minlength=len(values.categories))
    if not sizes.all():
        raise DataError(
            f"population {values.categories[sizes == 0][0]!r} has no subjects. Remove its rows, and its "
            "category if the column is a pandas categorical (.cat.remove_unused_categories())."
        )
    return tuple(values.categories), values.codes


def _covariates(
    roles: Roles, numbers: Numbers, missing: Mapping[str, frozenset[str]]
) -> tuple[dict[str, pd.Series], dict[str, str]]:
    """The covariates by name, and the reason for leaving out each other column."""
    kept = {
        name: numbers.covariate(column, missing.get(column.name, ()))
        for name, column in roles.covariates.items()
    }
    ignored = dict(roles.ignored)
    for column in roles.spare:
        if column.name in ignored:
            continue
        if column.name in RESERVED:
            ignored[column.name] = f"another column gives the {column.name}"
        elif not column.filled().any():
            ignored[column.name] = "it is empty"
        elif is_identifier(column, counted=roles.count is not None):
            ignored[column.name] = "it looks like an identifier; to keep it, name it in covariates="
        else:
            try:
                kept[column.name] = numbers.covariate(column, missing.get(column.name, ()))
            except DataError as error:
                # Nobody asked for this column, so a flaw in it should not stop the analysis.
                ignored[column.name] = str(error)
    return kept, ignored


def _ranks(values: pd.Series) -> NDArray[Any]:
    """Whole numbers from 0 that sort as a covariate does, with missing values first."""
    return pd.factorize(values, sort=True)[0] + 1


def _select(values: pd.Series, rows: NDArray[np.intp]) -> pd.Series:
    chosen = values.iloc[rows].reset_index(drop=True)
    return chosen if chosen.dtype == float else chosen.cat.remove_unused_categories()


def _merge(
    keys: Iterable[NDArray[Any]], counts: NDArray[np.int64]
) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """One input row for each distinct row that has subjects, sorted by the keys, and its total count."""
    # The keys are packed in one integer, since sorting millions of rows by many columns is far slower.
    packed, span = np.zeros(len(counts), dtype=np.int64), 1
    for key in keys:
        size = int(key.max()) + 1
        if span * size >= 2**63:
            packed = pd.factorize(packed, sort=True)[0]
            span = int(packed.max()) + 1
        packed *= size
        packed += key
        span *= size
    group = pd.factorize(packed, sort=True)[0]
    totals = np.bincount(group, counts).astype(np.int64)
    remedy = "Name only the covariates that you need in covariates=, or round them."
    limits.enforce(int(np.count_nonzero(totals)), limits.MAX_ROWS, "distinct rows", remedy)
    example = np.empty(len(totals), dtype=np.intp)
    example[group] = np.arange(len(group))
    return example[totals > 0], totals[totals > 0]
