"""Cells as they were typed, before any has a meaning: the one form that files and frames are put in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pymc_dx.data import limits
from pymc_dx.errors import DataError, listing, suggestion

type Flags = NDArray[np.bool_]

# Spaces of every kind, and the invisible marks that come along with text pasted from the web.
_SPACES = " \t\r\n\v\f\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
_NUMERAL = re.compile(r"[+-]?[0-9]+(?:[.,]0+|(?:\.[0-9]+)?e[+-][0-9]{2})")


def tidy(value: object) -> str:
    """A cell as text without stray spaces. A whole float is written as the integer that was typed."""
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 1e15:
        return str(int(value))
    return unicodedata.normalize("NFC", str(value).strip(_SPACES)).replace("\xa0", " ")


def spelling(value: object) -> str:
    """What two cells share when they mean the same: "Pos" and "pos ", or 1 and "1.0"."""
    text = " ".join(unicodedata.normalize("NFKC", tidy(value)).translate(_DASHES).casefold().split())
    return tidy(float(text.replace(",", "."))) if _NUMERAL.fullmatch(text) else text


def letters(name: str) -> str:
    """A column name without case, spaces or punctuation, for matching against known names."""
    return re.sub(r"[\W_]+", "", name.casefold())


def natural(text: str) -> tuple[list[Any], str]:
    """A sort key that puts "farm 2" before "farm 10"."""
    parts = re.split(r"([0-9]{1,18})", text.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], text


@dataclass(frozen=True, eq=False)
class Column:
    """One column, stored as its distinct cells, so that the work on text does not grow with the rows."""

    name: str  # empty where the header is
    texts: pd.Index  # distinct; "" is a blank cell
    codes: NDArray[np.int32]  # each row's place in `texts`
    rows: pd.Index  # what a message calls each row
    numeric: bool = False  # the source stored numbers, so a point can only be a decimal point
    levels: tuple[str, ...] | None = None  # the order of a column that the source declared categorical

    @classmethod
    def from_texts(cls, name: str, texts: list[str] | pd.Index, codes: NDArray[Any], rows: pd.Index) -> Self:
        """Build a column from texts that may repeat or have stray spaces."""
        stripped = pd.Index(texts, dtype="str").str.strip(_SPACES)
        if stripped.str.contains(r"[^\x00-\x7f]").any():
            # An accent can be stored with its letter or after it, and both must be one name.
            stripped = stripped.str.normalize("NFC").str.replace("\xa0", " ")
        merged, distinct = pd.factorize(stripped)
        return cls(name, pd.Index(distinct), merged.astype(np.int32)[codes], rows)

    @classmethod
    def from_series(cls, name: str, series: pd.Series) -> Self:
        """Build a column from a pandas column of any type."""
        try:
            codes, distinct = pd.factorize(series)
        except TypeError:
            raise DataError(f"column {name!r} holds lists or the like. Give each cell one value.") from None
        texts = [*map(tidy, distinct.tolist()), *([""] if (codes < 0).any() else [])]
        column = cls.from_texts(name, texts, codes, series.index)
        if isinstance(series.dtype, pd.CategoricalDtype):
            levels = dict.fromkeys(map(tidy, series.cat.categories.tolist()))
            return replace(column, levels=tuple(filter(None, levels)))
        return replace(column, numeric=not any(isinstance(value, str) for value in distinct))

    @cached_property
    def spellings(self) -> list[str]:
        """The spelling of each distinct cell."""
        return [spelling(text) for text in self.texts.tolist()]

    def among(self, words: Iterable[str]) -> Flags:
        """Which distinct cells are one of these lower-case words."""
        return np.asarray(self.texts.str.lower().isin(list(words)))

    def matches(self, pattern: str) -> Flags:
        """Which distinct cells match a regular expression in full, in any case."""
        return np.asarray(self.texts.str.fullmatch(f"(?:{pattern})", case=False), dtype=bool)

    def filled(self) -> Flags:
        """Which rows are not blank."""
        return np.asarray(self.texts != "")[self.codes]

    def cell(self, row: int) -> str:
        """The text in a row, counted from 0."""
        return str(self.texts[int(self.codes[row])])

    def cells(self) -> list[str]:
        """The text of every row."""
        return list(self.texts.take(self.codes))

    def first(self, flagged: Flags) -> int:
        """The first row that holds one of the flagged distinct cells."""
        return int(flagged[self.codes].argmax())

    def place(self, row: int) -> str:
        """The start of a message about a cell."""
        return f"column {self.name!r}, row {self.rows[row]}"

    def take(self, keep: NDArray[Any], rows: pd.Index) -> Self:
        """Keep some rows, and forget the cells and levels that only the others had."""
        codes = self.codes[keep]
        used = np.bincount(codes, minlength=len(self.texts)) > 0
        texts = self.texts if used.all() else self.texts[used]
        levels = self.levels and tuple(level for level in self.levels if level in texts)
        renumbered = (np.cumsum(used, dtype=np.int32) - 1)[codes]
        return replace(self, texts=texts, codes=renumbered, rows=rows, levels=levels)


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns, and what was done to the source to get them."""

    columns: tuple[Column, ...]
    rows: pd.Index
    notes: tuple[str, ...] = ()
    separator: str | None = None  # of a text file, where it hints at the decimal mark

    def __post_init__(self) -> None:
        limits.enforce(len(self.columns), limits.MAX_COLUMNS, "columns", "Keep only those that you need.")
        if twice := [name for name, times in Counter(self.names).items() if times > 1]:
            raise DataError(f"more than one column is called {listing(map(repr, twice))}. Rename them.")

    @classmethod
    def from_frame(cls, frame: object, *, index: bool = False) -> Table:
        """Take a DataFrame's cells. With `index`, an index that is more than row numbers gives columns."""
        if isinstance(frame, Table):
            return frame
        if not isinstance(frame, pd.DataFrame):
            raise DataError(
                f"expected a pandas DataFrame, not {type(frame).__name__}. "
                "For a file, use dx.read_subjects or dx.read_studies."
            )
        limits.enforce(frame.shape[1], limits.MAX_COLUMNS, "columns", "Keep only those that you need.")
        named = [(tidy(name), series) for name, series in frame.items()]
        for level, name in reversed(list(enumerate(frame.index.names if index else []))):
            values = frame.index.get_level_values(level)
            if name not in frame.columns and (name is not None or values.inferred_type == "string"):
                named.insert(0, ("" if name is None else tidy(name), pd.Series(values, index=frame.index)))
        # pandas makes up these names for the blank headers of a file that it reads.
        columns = (Column.from_series(re.sub(r"^Unnamed: \d+$", "", name), cells) for name, cells in named)
        return cls(tuple(columns), frame.index)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns)

    @property
    def names(self) -> list[str]:
        """The names in the header."""
        return [column.name for column in self.columns if column.name]

    def find(self, name: str, option: str) -> Column:
        """The column that an option names. Case matters only where it tells two columns apart."""
        found = [column for column in self if column.name and column.name == tidy(name)]
        found = found or [
            column for column in self if column.name and spelling(column.name) == spelling(name)
        ]
        if len(found) != 1:
            raise DataError(f"{option}: there is no column {name!r}. {suggestion(name, self.names)}")
        return found[0]

    def called(self, names: Sequence[str]) -> list[Column]:
        """The columns that have one of these names, as `letters` writes them, in the order of `names`."""
        found = [column for column in self if letters(column.name) in names]
        return sorted(found, key=lambda column: names.index(letters(column.name)))

    def take(self, keep: NDArray[Any], note: str | None = None) -> Table:
        """Keep some rows, and say why the others went."""
        rows = self.rows[keep]
        columns = tuple(column.take(keep, rows) for column in self)
        return replace(self, columns=columns, rows=rows, notes=(*self.notes, *filter(None, [note])))

    def name_rows(self, flagged: Flags) -> str:
        """Some rows for a message: "row 4", or "rows 4, 5 and 9"."""
        rows = self.rows[flagged]
        shown = [*rows[:5], f"{len(rows) - 5:,} more"] if len(rows) > 6 else list(rows)
        return f"{'row' if len(rows) == 1 else 'rows'} {listing(shown)}"
