"""Get the cells out of text files, workbooks and Stata files.

The libraries are imported where they are used, so that a fit from a DataFrame never loads them.
"""

import csv
import io
import os
import struct
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched, islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pymc_dx.data import limits
from pymc_dx.data.table import Column, Table, letters, spelling, tidy
from pymc_dx.errors import DataError, listing, suggestion

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_NOTE_SHEETS = ("readme", "notes", "about", "info", "legend", "codebook", "dictionary", "datadictionary")
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FOREIGN = {".sav": "SPSS", ".sas7bdat": "SAS", ".rds": "R", ".rda": "R", ".rdata": "R", ".json": "JSON"}
# A table has too little text to tell more code pages apart: with all of them, Muñoz is read as Polish.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac_roman")
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Grid:
    """A file's cells before the header is found. Rows are numbered from 1, as a spreadsheet shows them."""

    table: Table
    widths: NDArray[np.int32] | None = None  # the cells that each row of a text file really has


def load(source: object, *, sheet: object, encoding: object, separator: object) -> Grid | Table:
    """Read a path or an open file. A Stata file names its own columns, so it gives a finished table."""
    content, suffix = _content(source)
    given = {"sheet": sheet, "encoding": encoding, "separator": separator}
    if isinstance(content, bytes) and content.startswith(_WORKBOOK_STARTS):
        refuse_options(given, "a workbook", allowed=["sheet"])
        return _workbook(content, sheet)
    if isinstance(content, bytes) and (suffix == ".dta" or content.startswith(b"<stata_dta>")):
        refuse_options(given, "a Stata file")
        return _stata(content)
    if suffix in _FOREIGN:
        raise DataError(f"{_FOREIGN[suffix]} files cannot be read. Save the data as CSV, Excel or Stata.")
    refuse_options(given, "a text file", allowed=["encoding", "separator"])
    if isinstance(content, str):
        content, encoding = content.encode(errors="replace"), "utf-8"
    return _text(content, encoding, separator)


def refuse_options(given: dict[str, object], what: str, allowed: Sequence[str] = ()) -> None:
    """Refuse an option that would have no effect, since its user expects one."""
    if unused := [name for name, value in given.items() if value is not None and name not in allowed]:
        raise DataError(f"the option {unused[0]} does not apply to {what}. Leave it out.")


def _content(source: object) -> tuple[bytes | str, str]:
    remedy = "Keep only the columns that you need, or give each pattern one row and a count."
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        try:
            with path.expanduser().open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                content = file.read() if size <= limits.MAX_FILE_BYTES else b""
        except (OSError, ValueError, RuntimeError) as error:
            raise DataError(f"cannot open {str(path)!r}: {getattr(error, 'strerror', error)}.") from None
        limits.enforce(size, limits.MAX_FILE_BYTES, "bytes", remedy)
        return content, path.suffix.lower()
    if not hasattr(source, "read"):
        raise DataError(f"expected a path, an open file or a DataFrame, not {type(source).__name__}.")
    content = source.read(limits.MAX_FILE_BYTES + 1)
    limits.enforce(len(content), limits.MAX_FILE_BYTES, "bytes or more", remedy)
    return content, Path(str(getattr(source, "name", ""))).suffix.lower()


def _text(content: bytes, encoding: object, separator: object) -> Grid:
    import chardet
    import clevercsv

    if separator is not None and (
        not isinstance(separator, str) or len(separator) != 1 or separator in '"\r\n'
    ):
        raise DataError(f'separator: expected one character, such as ";" or "\\t", not {separator!r}.')
    if not content.strip():
        raise DataError("the file is empty.")
    notes = []
    if encoding is None:
        encoding = chardet.detect(content, max_bytes=len(content), include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise DataError("the file is not text, a workbook or a Stata file. Save it as CSV in UTF-8.")
        if not encoding.lower().startswith("utf") and not content.isascii():
            notes.append(f"Read as {encoding}. If names look wrong, pass encoding=.")

    def lines() -> Iterator[str]:
        stream = io.TextIOWrapper(io.BytesIO(content), encoding=str(encoding))
        yield stream.readline().removeprefix("\ufeff")
        yield from stream

    try:
        sample = "".join(islice(lines(), 200))[:50_000]
        # Beside any other separator, spaces are padding.
        candidates = [mark for mark in separator or _SEPARATORS if mark in sample] or [" "]
        dialect = clevercsv.Detector().detect(sample, delimiters=candidates)
        if dialect is None:
            raise DataError('the separator is unclear. Name it, as in separator=";".')
        delimiter = str(separator or dialect.delimiter or ",")
        # Quotes may first appear below the sample, and an apostrophe in a name is not one.
        reader = csv.reader(
            lines(),
            delimiter=delimiter,
            escapechar=dialect.escapechar or None,
            skipinitialspace=True,
            strict=True,
        )
        table, widths = _collect(reader)
    except LookupError:
        raise DataError(f'encoding: {encoding!r} is not an encoding, such as "utf-8" or "cp1251".') from None
    except UnicodeError:
        raise DataError(f"the file is not {encoding} text. Name its encoding with encoding=.") from None
    except clevercsv.Error as error:
        raise DataError(f"the file is not a table ({error}). Save it as CSV in UTF-8.") from None
    except csv.Error as error:
        raise DataError(f"line {reader.line_num}: {error}. Look for a stray quote there or above.") from None
    return Grid(replace(table, notes=tuple(notes), separator=delimiter), widths)


def _collect(records: Iterable[Sequence[str]]) -> tuple[Table, NDArray[np.int32]]:
    """Store rows as columns of codes, a batch at a time, so that a large file is never held as strings."""
    parts: list[list[tuple[NDArray[Any], pd.Index]]] = []
    widths = [np.zeros(0, dtype=np.int32)]
    total = 0
    for batch in batched(records, 10_000, strict=False):
        widths.append(np.fromiter(map(len, batch), dtype=np.int32))
        width = int(widths[-1].max())
        limits.enforce(width, limits.MAX_COLUMNS, "columns", "Keep only those that you need.")
        total += len(batch)
        cells = total * max(width, len(parts))
        limits.enforce(cells, limits.MAX_CELLS, "cells or more", "Keep only the columns that you need.")
        parts += [[_blanks(total - len(batch))] for _ in range(width - len(parts))]
        for part, texts in zip_longest(parts, zip_longest(*batch, fillvalue="")):
            if texts is None:
                part.append(_blanks(len(batch)))
            else:
                codes, distinct = pd.factorize(np.array(texts, dtype=object))
                part.append((codes.astype(np.int16), pd.Index(distinct, dtype="str")))
    rows = pd.RangeIndex(1, total + 1)
    columns = []
    while parts:
        batches, indexes = zip(*parts.pop(0), strict=True)
        starts = np.cumsum([0, *map(len, indexes[:-1])], dtype=np.int32)
        codes = np.concatenate([each + start for each, start in zip(batches, starts, strict=True)])
        columns.append(Column.from_texts("", indexes[0].append(list(indexes[1:])), codes, rows))
    return Table(tuple(columns), rows), np.concatenate(widths)


def _blanks(rows: int) -> tuple[NDArray[np.int16], pd.Index]:
    return np.zeros(rows, dtype=np.int16), pd.Index([""] if rows else [], dtype="str")


def _workbook(content: bytes, sheet: object) -> Grid:
    import python_calamine as calamine

    try:
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                unzipped = sum(member.file_size for member in archive.infolist())
            limits.enforce(unzipped, limits.MAX_FILE_BYTES, "bytes unzipped", "Save the sheet as CSV.")
        with calamine.load_workbook(io.BytesIO(content)) as book:
            name = _only_sheet(book) if sheet is None else _sheet_name(sheet, book.sheet_names)
            try:
                chosen = book.get_sheet_by_name(name, load_merged_cells=True)
                merged = chosen.merged_cell_ranges or []
            except calamine.MergedCellsNotSupported:
                chosen, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
            # By default #DIV/0! and its like are read as blank, which would pass for a test not done.
            rows = chosen.to_python(skip_empty_area=False, preserve_errors=True)
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise DataError(
            f"the workbook cannot be read ({error}). Save it again as xlsx or CSV, with no password."
        ) from None
    records = [[cell.value if isinstance(cell, calamine.CellError) else cell for cell in row] for row in rows]
    # A name merged down over several rows, such as a farm's, belongs to each. A number is never repeated.
    for (top, left), (bottom, _) in merged:
        for record in records[top + 1 : bottom + 1]:
            if left < len(record) and isinstance(records[top][left], str):
                record[left] = records[top][left]
    table, _ = _collect([_cell_text(cell) for cell in record] for record in records)
    return Grid(replace(table, notes=(f"Read from sheet {name!r}.",)))


def _only_sheet(book: CalamineWorkbook) -> str:
    """The one visible sheet that has data, apart from sheets of notes."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    names = [
        about.name
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]
    if len(names) > 1:
        names = [name for name in names if book.get_sheet_by_name(name, load_merged_cells=False).height]
        names = [name for name in names if letters(name) not in _NOTE_SHEETS] or names
    if not names:
        raise DataError("the workbook is empty.")
    if len(names) > 1:
        raise DataError(
            f"the workbook has data in the sheets {listing(map(repr, names))}. "
            f"Choose one, as in sheet={names[0]!r}."
        )
    return names[0]


def _sheet_name(sheet: object, names: list[str]) -> str:
    if isinstance(sheet, bool) or not isinstance(sheet, str | int):
        raise DataError(f"sheet: expected a name, or a number from 1, not {sheet!r}.")
    # A sheet called 2024 is more likely meant than the 2,024th.
    if named := [name for name in names if spelling(name) == spelling(sheet)]:
        return named[0]
    if isinstance(sheet, str):
        raise DataError(f"sheet: there is no sheet {sheet!r}. {suggestion(sheet, names)}")
    if not 1 <= sheet <= len(names):
        raise DataError(f"sheet: there is no sheet {sheet}. They are numbered from 1 to {len(names)}.")
    return names[sheet - 1]


def _cell_text(cell: object) -> str:
    text = tidy(cell)
    # A stored number is never in doubt, so 1.234 must not look as if it could be a thousand and more.
    return f"{text}0" if isinstance(cell, float) and text[-4:-3] == "." and "e" not in text else text


def _stata(content: bytes) -> Table:
    try:
        frame = pd.read_stata(io.BytesIO(content))
    except (ValueError, struct.error, LookupError, StopIteration, OverflowError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise DataError(f"the Stata file cannot be read ({reason}). Export it as CSV.") from None
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    for name in frame.select_dtypes("float32"):
        # Through text, so that 0.1 does not become 0.10000000149.
        frame[name] = frame[name].to_numpy().astype(str).astype(float)
    # A label on one value, such as 99 for "unknown", does not make a measurement categorical.
    partly = {
        name
        for name in frame.select_dtypes("category")
        if frame[name].cat.categories.inferred_type != "string"
    }
    table = Table.from_frame(frame)
    columns = (replace(column, levels=None) if column.name in partly else column for column in table)
    return replace(table, columns=tuple(columns))
