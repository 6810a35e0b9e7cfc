"""The two-by-two tables of several studies of one test: the data of the meta-analysis models."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pymc_dx.data import limits, options
from pymc_dx.data.frozen import Frozen, aligned, counted
from pymc_dx.data.options import ByColumn
from pymc_dx.data.study_columns import AUTHOR, CELLS, GROUPS, find_columns, role_of, unused_totals
from pymc_dx.data.table import Column, Table, letters, spelling
from pymc_dx.data.values import ABSENT, Numbers, categories
from pymc_dx.errors import DataError, listing

TOTAL = (
    r"(?:(?:grand |sub-? ?)?totals?|sum|overall|pooled|combined|summary|all studies|mean|average|gesamt|summe"
    r"|totaal|totale)(?: (?:of )?(?:all )?(?:studies|subjects|patients))?(?: ?\(.*\))? ?:?"
)


class Studies(Frozen):
    """Validated two-by-two tables, one a study, in the order given.

    Parameters
    ----------
    frame
        One row a study. The columns are found by name, and all the others are covariates.
    columns
        The column for each role that its name does not show: "tp", "fp", "fn", "tn", the group
        totals "diseased" and "healthy", "study", "year" (added to the label) and "reference".
    reference_test
        Which of the two tests in headers such as "PCR+/Ab-" is the reference.
    missing
        Values that stand for a missing covariate: for all of them, or as a mapping by column.
    decimal
        "." or ",", for numbers held as text that do not show which it is.

    Attributes
    ----------
    labels : tuple of str
        Unique. Rows that share a name get "(1)", "(2)" and so on after it.
    repeated : tuple of str
        The names that rows share, which may mean that subjects are counted twice.
    counts : int64 array (studies, 4)
        tp, fp, fn and tn.
    notes : tuple of str
        What was done to the source, such as rows skipped. Notes play no part in `==`.

    Examples
    --------
    >>> frame = pd.DataFrame({"TP": [9, 3], "FN": [2, 5], "FP": [2, 6], "TN": [44, 32]})
    >>> Studies(frame).counts.tolist()
    [[9, 2, 2, 44], [3, 6, 5, 32]]
    """

    labels: tuple[str, ...]
    repeated: tuple[str, ...]
    counts: NDArray[np.int64]
    _names: tuple[str, ...]
    _sources: tuple[str, ...]

    def __init__(
        self,
        frame: pd.DataFrame | Table,
        *,
        columns: Mapping[str, str] | None = None,
        reference_test: str | None = None,
        missing: ByColumn | None = None,
        decimal: str | None = None,
    ) -> None:
        table = Table.from_frame(frame, index=True)
        found = find_columns(table, columns, reference_test)
        if not len(table):
            raise DataError("the data have no rows.")
        limits.enforce(len(table), limits.MAX_STUDIES, "studies", "Check that each row is one study.")
        numbers = Numbers(options.decimal_mark(decimal), table.separator)
        label = label_column(table, found)
        dated = label and ("year" in (columns or {}) or letters(label.name) in AUTHOR)
        names = _names(table, label, found.get("year") if dated else None)
        counts = _counts(table, found, names, numbers)

        used = [label, *(column for role, column in found.items() if role != "year")]
        spare = [column for column in table if column not in used]
        blanks = options.by_column("missing", missing, table, table.names)
        covariates, ignored = _covariates(table, spare, found.get("reference"), numbers, blanks)
        labels, repeated = _label_apart(names)
        self.__setstate__(
            {
                "labels": labels,
                "repeated": repeated,
                "counts": counts,
                "notes": (*table.notes, *_check_totals(table, found, counts, labels)),
                "_names": tuple(names),
                "_covariates": pd.DataFrame(covariates, index=pd.RangeIndex(len(names))),
                "_ignored": ignored,
                "_sources": tuple(_source(cell, found) for cell in CELLS),
            }
        )

    @property
    def size(self) -> int:
        """The number of studies."""
        return len(self.labels)

    def to_frame(self) -> pd.DataFrame:
        """The data in the layout of the bundled sets. Rows that shared a name share it here too."""
        columns: dict[str, Any] = {"study": list(self._names), **dict(zip(CELLS, self.counts.T, strict=True))}
        return pd.DataFrame(columns | {str(name): values for name, values in self._covariates.items()})

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Studies):
            return NotImplemented
        return (
            self._names == other._names
            and np.array_equal(self.counts, other.counts)
            and self._same_covariates(other)
        )

    def __hash__(self) -> int:
        return hash((self.labels, self.counts.tobytes()))

    def __repr__(self) -> str:
        return f"<Studies: {self._headline()}>"

    def __str__(self) -> str:
        lines = [
            self._headline(),
            *aligned(
                ["cell", "total", "from"],
                zip(CELLS, self.counts.sum(axis=0).tolist(), self._sources, strict=True),
            ),
            f"Studies: {listing(self.labels, 30)}",
        ]
        if self.repeated:
            lines.append(
                f"Rows share the name {listing(map(repr, self.repeated))}. All are kept: "
                "check that no subject is counted twice."
            )
        return "\n".join([*lines, *self._closing_lines()])

    def _headline(self) -> str:
        return f"{counted(self.size, 'study', 'studies')} of {counted(int(self.counts.sum()), 'subject')}"


def label_column(table: Table, found: Mapping[str, Column]) -> Column | None:
    """The column of study names. R and pandas write them first, under a blank header."""
    first = table.columns[0]
    return found.get("study") or (first if not first.name and first.filled().any() else None)


def _names(table: Table, label: Column | None, year: Column | None) -> list[str]:
    if label is None:
        return [f"Study {number}" for number in range(1, len(table) + 1)]
    if not (filled := label.filled()).all():
        raise DataError(
            f"no study is named in {table.name_rows(~filled)}. Name each study, and delete totals and "
            "working from the table."
        )
    if (total := label.matches(TOTAL)).any():
        row = label.first(total)
        raise DataError(
            f"{label.place(row)}: {label.cell(row)!r} looks like a total, not a study. Delete the row, or "
            "rename it if it is a study."
        )
    names = label.cells()
    if not label.name and label.matches("[0-9]+").all():
        return [f"Study {name}" for name in names]
    if year is None:
        return names
    years = [spelling(text) for text in year.cells()]
    return [
        name if text in ABSENT or text in name else f"{name} {text}"
        for name, text in zip(names, years, strict=True)
    ]


def _label_apart(names: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A unique label for each row, and the names that were shared."""
    times = Counter(names)
    taken, last = set(names), Counter[str]()
    labels = []
    for name in names:
        label = name
        while times[name] > 1 and label in taken:
            last[name] += 1
            label = f"{name} ({last[name]})"
        taken.add(label)
        labels.append(label)
    return tuple(labels), tuple(name for name in times if times[name] > 1)


def _counts(
    table: Table, found: Mapping[str, Column], names: Sequence[str], numbers: Numbers
) -> NDArray[np.int64]:
    def study(row: int) -> str:
        return f"study {names[row]!r} (row {table.rows[row]})"

    def read(column: Column) -> NDArray[np.int64]:
        return numbers.counts(column, lambda row: f"{study(row)}, column {column.name!r}")

    cells = {role: read(column) for role, column in found.items() if role in (*CELLS, *GROUPS)}
    for group, pair in GROUPS.items():
        if group not in cells:
            continue
        for cell, other in (pair, pair[::-1]):
            if cell not in cells:
                cells[cell] = np.maximum(cells[group] - cells[other], 0)
        if (wrong := cells[pair[0]] + cells[pair[1]] != cells[group]).any():
            row = int(wrong.argmax())
            parts = " and ".join(f"{cell} {cells[cell][row]}" for cell in pair if cell in found)
            raise DataError(
                f"{study(row)}: {parts} cannot go with {cells[group][row]} {group} subjects in column "
                f"{found[group].name!r}. Correct the counts."
            )
    counts = np.column_stack([cells[cell] for cell in CELLS])
    sizes = counts.sum(axis=1)
    if not sizes.all():
        raise DataError(f"{study(int(sizes.argmin()))} is empty: all four counts are 0. Delete the row.")
    largest = f"subjects in {study(int(sizes.argmax()))}"
    limits.enforce(int(sizes.max()), limits.MAX_SUBJECTS, largest, "Check its counts.")
    return counts


def _check_totals(
    table: Table, found: dict[str, Column], counts: NDArray[np.int64], labels: Sequence[str]
) -> list[str]:
    """Notes on group totals that disagree with the cells, which is how swapped fp and fn show."""
    notes = []
    for group, column in unused_totals(table, found).items():
        sums = counts[:, [CELLS.index(cell) for cell in GROUPS[group]]].sum(axis=1)
        differ = [
            label
            for label, cell, total in zip(labels, map(spelling, column.cells()), sums, strict=True)
            if re.fullmatch("[0-9]+", cell) and int(cell) != total
        ]
        if differ:
            notes.append(
                f"Column {column.name!r} is not {' + '.join(GROUPS[group])} in {listing(differ, 6)}. "
                "Check that fp and fn are not swapped."
            )
    return notes


def _covariates(
    table: Table,
    spare: Sequence[Column],
    reference: Column | None,
    numbers: Numbers,
    missing: Mapping[str, frozenset[str]],
) -> tuple[dict[str, pd.Series], dict[str, str]]:
    """The covariates by name, and the reason for leaving out each other column."""
    kept, ignored = {}, {}
    for at, column in enumerate(table, 1):
        blanks = missing.get(column.name, ())
        if column is reference:
            kept["reference"] = pd.Series(categories(column, blanks)).cat.remove_unused_categories()
        elif column not in spare:
            continue
        elif not column.name:
            if column.filled().any():
                ignored[f"column {at}"] = "it has no name"
        elif column.name in ("study", "reference") or role_of(column.name) in CELLS:
            ignored[column.name] = "another column has that role"
        else:
            try:
                values = numbers.covariate(column, blanks)
                kept[column.name] = values if values.dtype == float else values.cat.remove_unused_categories()
            except DataError as error:
                # Nobody asked for this column, so a flaw in it should not stop the analysis.
                ignored[column.name] = str(error)
    return kept, ignored


def _source(cell: str, found: Mapping[str, Column]) -> str:
    if cell in found:
        return f"column {found[cell].name!r}"
    [(group, other)] = [(group, pair[pair[0] == cell]) for group, pair in GROUPS.items() if cell in pair]
    return f"column {found[group].name!r} minus {other}"
