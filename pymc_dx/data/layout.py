"""Find the table among a file's cells: its header, and the rows that are not data."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pymc_dx.data import options
from pymc_dx.data.coding import RESULTS, UNTESTED
from pymc_dx.data.files import Grid
from pymc_dx.data.frozen import counted
from pymc_dx.data.table import Column, Table, spelling
from pymc_dx.data.values import NUMBER
from pymc_dx.errors import DataError, listing, suggestion

_SEARCHED = 60  # rows in which the header is looked for
_FOOTNOTE = re.compile(
    r"[*†‡§#`].+|(notes?|sources?|abbreviations?|key|legend|exported|generated)\b.+|\w+ ?= ?\S.*",
    re.IGNORECASE | re.DOTALL,
)


def _is_value(cell: str) -> bool:
    word = spelling(cell)
    return word in RESULTS or word in UNTESTED or bool(re.fullmatch(NUMBER, word))


def find_table(grid: Grid, header: object) -> Table:
    """The rows under the header, with named columns. `header` is its row, from 1, if the user gave it."""
    table = grid.table
    if not any(column.filled().any() for column in table):
        raise DataError("the file is empty.")
    if header is None:
        at = _header_row(table)
    elif isinstance(header, bool) or not isinstance(header, int) or not 1 <= header <= len(table):
        raise DataError(f"header: expected the number of a row, from 1 to {len(table)}, not {header!r}.")
    else:
        at = header - 1
    names = [" ".join(column.cell(at).split()) for column in table]
    if not any(names):
        raise DataError(f"header: row {at + 1} is empty.")

    number = np.arange(len(table))
    filled = sum(column.filled().astype(np.int16) for column in table) + np.zeros(len(table), np.int16)
    again = np.logical_and.reduce([column.codes == column.codes[at] for column in table]) & (number > at)
    footnotes = _footnotes(table, filled, at) if np.count_nonzero(names) > 1 else np.zeros_like(again)
    skipped = {
        "above the header": (number < at) & (filled > 0),
        "where the header is repeated": again,
        "a note under the table": footnotes,
    }
    keep = (number > at) & ~again & ~footnotes
    if grid.widths is not None:
        # A line with nothing on it holds no subject, unless the table has a single column.
        keep &= (grid.widths > 1) | (filled > 0) | (len(names) == 1)
        names = _align(table, names, grid.widths, at, keep & (filled > 0))
    notes = [f"Skipped {table.name_rows(rows)}: {why}." for why, rows in skipped.items() if rows.any()]
    body = table.take(keep)
    columns = [replace(column, name=name) for column, name in zip(body, names, strict=True)]
    while not columns[0].name and not columns[0].filled().any():
        del columns[0]
    return replace(body, columns=tuple(columns), notes=(*table.notes, *notes))


def _header_row(table: Table) -> int:
    """The row with the most names: cells that are neither values nor repeated in their column."""
    rows = [tuple(column.cell(row) for column in table) for row in range(min(len(table), _SEARCHED))]
    seen = [Counter(filter(None, cells)) for cells in zip(*set(rows), strict=True)]
    names = [
        sum(
            times[cell] == 1 and times.total() > 1 and not _is_value(cell)
            for cell, times in zip(row, seen, strict=True)
        )
        for row in rows
    ]
    used = [at for at, row in enumerate(rows) if any(row)]
    at = max(used, key=names.__getitem__, default=0)
    # A title with commas in it can have as many cells as the header, but an empty row sets it off.
    for later in used:
        if later > at and names[later] == names[at] > 1 and not any(rows[later - 1]):
            at = later if not any(_is_value(cell) for cell in rows[later] if cell) else at

    width = sum(map(bool, rows[at]))
    values = [sum(_is_value(cell) for cell in row if cell) for row in rows[: at + 1]]
    if not width or 2 * values[at] > width or any(found > 1 and 2 * found >= width for found in values):
        raise DataError(
            "no header was found. Put the names of the columns in the first row, or give the header's row, "
            "as in header=3."
        )
    return at


def _footnotes(table: Table, filled: NDArray[np.int16], header: int) -> NDArray[np.bool_]:
    """The last rows, where they hold a remark and nothing else."""
    found = np.zeros(len(table), dtype=bool)
    for row in np.flatnonzero(filled)[:-_SEARCHED:-1]:
        cells = [text for column in table if (text := column.cell(row))]
        first = next(column for column in table if column.cell(header) or column.cell(row))
        # With a year in it, a long text may be a study whose counts were left out.
        sentence = len(" ".join(cells).split()) >= 6 and not re.search(r"\d{4}", cells[0])
        remark = _FOOTNOTE.fullmatch(cells[0]) or sentence
        if row <= header or not first.cell(row) or not remark or any(map(_is_value, cells)):
            break
        # A remark with commas spills into the next cells; a subject's row has no such words.
        if len(cells) > 1 and (table.separator is None or any(" " not in cell for cell in cells)):
            break
        found[row] = True
    return found


def _align(
    table: Table, names: list[str], widths: NDArray[np.int32], header: int, data: NDArray[np.bool_]
) -> list[str]:
    """Check that each row's cells are under their names, and give the names their final places."""
    expected = int(widths[header])
    if not data.any():
        return names
    beyond = np.zeros(len(table), dtype=bool)
    for column in table.columns[expected:]:
        beyond |= column.filled() & data
    # R's write.table gives the row names no cell in the header.
    first = table.columns[0].codes[data]
    if beyond.any() and (widths[data] == expected + 1).all() and len(np.unique(first)) == len(first) > 2:
        return ["", *names[:-1]]
    needed = max(at for at, name in enumerate(names, 1) if name)
    if (ragged := beyond | (data & (widths < needed))).any():
        row = int(ragged.argmax())
        raise DataError(
            f"row {table.rows[row]} has {counted(widths[row], 'cell')} where the header has "
            f"{expected}, so its values may be in the wrong columns. Give it a cell for each column, with "
            f"quotes around any that contains {table.separator!r}, or delete it if it is not data."
        )
    return names


def drop_empty(table: Table) -> Table:
    """Leave out the rows with nothing in them, whatever is jotted beside the table."""
    filled = np.zeros(len(table), dtype=bool)
    for at, column in enumerate(table):
        if column.name or at == 0:
            filled |= column.filled()
    return table if filled.all() else table.take(filled, f"Skipped {table.name_rows(~filled)}: empty.")


def select(table: Table, where: object) -> tuple[Table, list[str]]:
    """The rows that have the given values, and the columns that this leaves with a single value."""
    keep = np.ones(len(table), dtype=bool)
    conditions, names = [], []
    for name, given in options.mapping("where", where, '{"site": ["A", "B"]}').items():
        column, wanted = table.find(name, "where"), options.values("where", given)
        if not wanted:
            raise DataError(f"where: no value is given for {name!r}.")
        if unseen := wanted - set(column.spellings):
            known = suggestion(min(unseen), column.texts[:1000])
            raise DataError(f"where: column {column.name!r} has no value {min(unseen)!r}. {known}")
        chosen = np.isin(column.spellings, list(wanted))
        keep &= chosen[column.codes]
        conditions.append(f"{column.name} is {' or '.join(map(repr, column.texts[chosen]))}")
        names += [column.name] if len(wanted) == 1 else []
    if not conditions:
        return table, []
    if not keep.any():
        raise DataError(f"where: there is no row in which {listing(conditions)}.")
    return table.take(keep, f"Kept {keep.sum():,} of {len(keep):,} rows, where {listing(conditions)}."), names


def leading(table: Table, pattern: str) -> NDArray[np.bool_]:
    """Which rows start with a cell that matches, after any blank ones."""
    found, open_ = np.zeros(len(table), dtype=bool), np.ones(len(table), dtype=bool)
    for column in table:
        found |= open_ & column.matches(pattern)[column.codes]
        open_ &= ~column.filled()
        if not open_.any():
            break
    return found


def bare_counts(grid: Grid) -> Column | None:
    """The cells of a file that is one row or one column of numbers, with or without a name before them."""
    table = grid.table
    columns = [column for column in table if column.filled().any()]
    if not columns:
        return None
    rows = np.flatnonzero(np.logical_or.reduce([column.filled() for column in columns]))
    if min(len(rows), len(columns)) > 1 or len(rows) > 2**20 + 1:
        return None
    if len(columns) == 1:
        cells = Table((columns[0],), table.rows).take(np.arange(rows[0], rows[-1] + 1)).columns[0]
    else:
        texts = [column.cell(rows[0]) for column in table]
        texts = texts[table.columns.index(columns[0]) : table.columns.index(columns[-1]) + 1]
        cells = Column.from_texts("", texts, np.arange(len(texts)), table.rows[[rows[0]] * len(texts)])
    if spelling(cells.cell(0)) in ("count", "counts", "freq", "frequency", "n", "x"):
        cells = cells.take(np.arange(1, len(cells.codes)), cells.rows[1:])
    numbers = (cells.matches(NUMBER) | cells.among([""])).all()
    return cells if numbers and not cells.among(["0", "1", ""]).all() else None
