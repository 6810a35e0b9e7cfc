"""Turn a column's cells into counts, numbers or categories."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pymc_dx.data import limits
from pymc_dx.data.table import Column, Flags, letters, natural, spelling
from pymc_dx.errors import DataError, listing

ABSENT = frozenset(["", ".", "na", "n/a", "n.a.", "#n/a", "nan", "<na>", "null", "missing"])
# Not among the results of a test, where "NR" can be non-reactive and "-" negative.
_NO_NUMBER = ABSENT | {"nr", "not reported", "-", "\u2013", "\u2014", "?"}

_GAPS = " \xa0\u2009\u202f'\u2019"
_SIGN = "[-+\u2212]?"
_NUMBER = {
    point: rf"{_SIGN}(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}{_GAPS}][0-9]{{3}})+)(?:[{point}][0-9]*)?"
    rf"|[{point}][0-9]+)(?:e[-+]?[0-9]+)?"
    for point, group in (".,", ",.")
}
NUMBER = "|".join(_NUMBER.values())

_IDENTIFIER = re.compile(
    r"(subject|patient|participant|person|animal|sample|specimen|record|child|case|study|lab|row|serial)?"
    r"(id|identifier|name|no|nr|num|number|code)|subject|patient|participant|row|index|obs|pid|uuid|eartag"
)
_NOT_IDENTIFIER = {"no", "nr", "num", "number", "code", "obs", "index"}  # alone, these may hold anything


def absent(column: Column, missing: Collection[str] = (), words: Collection[str] = ABSENT) -> Flags:
    """Which distinct cells stand for no value. A declared category called "NA" is a category."""
    flagged = column.among(words if column.levels is None else [""])
    return flagged | np.isin(column.spellings, list(missing)) if missing else flagged


@dataclass(frozen=True)
class Numbers:
    """How the numbers of one table are written."""

    decimal: str | None = None
    separator: str | None = None

    def parse(self, column: Column, *, whole: bool = False) -> NDArray[np.float64]:
        """Each distinct cell as a number, or NaN where it is none."""
        if column.numeric:
            mark, valid = ".", column.matches(_NUMBER["."])
        else:
            fits = {mark: column.matches(pattern) for mark, pattern in _NUMBER.items()}
            mark = self.decimal or self._mark(column, fits, whole)
            valid = fits[mark]
        bare = column.texts[valid].str.replace(f"[{_GAPS}{'.' if mark == ',' else ','}]", "", regex=True)
        numbers = np.full(len(valid), np.nan)
        numbers[valid] = bare.str.replace(",", ".").str.replace("\u2212", "-").to_numpy(object).astype(float)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def _mark(self, column: Column, fits: dict[str, Flags], whole: bool) -> str:
        """The decimal mark that the column shows, where 1,234 and 1.234 alone show nothing."""
        point, comma = fits["."], fits[","]
        if (point & ~comma).any():
            return "."
        if (comma & ~point).any():
            return ","
        unclear = np.zeros_like(point)
        # Commas between thousands go with commas between cells, and decimal commas with semicolons.
        if not (whole and self.separator == ","):
            unclear |= point & column.matches(".*,.*")
        if whole or self.separator == ";":
            unclear |= point & column.matches(r".*\..*")
        if unclear.any():
            row = column.first(unclear)
            raise DataError(
                f"{column.place(row)}: {column.cell(row)!r} could have decimals or thousands. "
                'Name the decimal mark with decimal="." or decimal=",".'
            )
        return "."

    def counts(self, column: Column, place: Callable[[int], str] | None = None) -> NDArray[np.int64]:
        """Each row's number of subjects. `place` starts a message about a row."""
        numbers = self.parse(column, whole=True)
        problems = [
            (column.among(_NO_NUMBER), "the count is absent. Fill it in, with 0 if there was nobody"),
            (np.isnan(numbers), "{!r} is not a count. Give the number of subjects alone"),
            (numbers < 0, "the count {} is negative. Give the number of subjects"),
            (
                numbers != np.floor(numbers),
                "the count {} is not a whole number. Give the number of subjects, with no weight, "
                "percentage or continuity correction",
            ),
            (numbers > limits.MAX_SUBJECTS, f"the count {{}} is above the limit of {limits.MAX_SUBJECTS:,}"),
        ]
        for flagged, problem in problems:
            if flagged.any():
                row = column.first(flagged)
                raise DataError(f"{(place or column.place)(row)}: {problem.format(column.cell(row))}.")
        return numbers.astype(np.int64)[column.codes]

    def covariate(self, column: Column, missing: Collection[str] = ()) -> pd.Series:
        """A column as floats if it holds numbers, and otherwise as categories."""
        if column.levels is not None:
            return pd.Series(categories(column, missing))
        blank = absent(column, missing, _NO_NUMBER)
        numeric = column.matches(f"{NUMBER}|-?inf") & ~blank
        words = ~numeric & ~blank
        # A stray word among many numbers must not turn an age into fifty categories.
        if words.any() and numeric.sum() < 3 * words.sum():
            return pd.Series(categories(column, missing))
        if not numeric.any() and not column.among(ABSENT).all() and not missing:
            return pd.Series(categories(column))
        numbers = self.parse(column)
        if (unread := np.isnan(numbers) & ~blank).any():
            row = column.first(unread)
            raise DataError(
                f"{column.place(row)}: {column.cell(row)!r} is not a number like the others. Correct it, or "
                f"pass missing={{{column.name!r}: [{column.cell(row)!r}]}}."
            )
        return pd.Series(np.where(blank, np.nan, numbers + 0.0)[column.codes])  # + 0.0 makes -0.0 zero


def categories(column: Column, missing: Collection[str] = ()) -> pd.Categorical:
    """A column as categories of text, in their declared order or else sorted."""
    blank = absent(column, missing)
    if column.levels is not None:
        texts, dropped = column.texts, set(column.texts[blank])
        levels = [level for level in column.levels if level not in dropped]
    else:
        texts = column.texts.str.replace(r"^([0-9]+)\.0$", r"\1", regex=True)
        levels = sorted(set(texts[~blank]), key=natural)
        seen: dict[str, str] = {}
        for level in levels:
            if (other := seen.setdefault(spelling(level).rstrip("."), level)) != level:
                raise DataError(
                    f"column {column.name!r} has both {other!r} and {level!r}. Spell them alike if they "
                    "are the same, and rename one if they are not."
                )
    order = pd.Index(levels, dtype="str")
    return pd.Categorical.from_codes(np.where(blank, -1, order.get_indexer(texts))[column.codes], order)


def has_identifier_name(name: str) -> bool:
    """Whether a name is like "id", "Patient no." or "goat_id"."""
    if letters(name) in _NOT_IDENTIFIER:
        return False
    return bool(_IDENTIFIER.fullmatch(letters(name)) or re.search(r"[\W_](id|ID|Id)$|[a-z](ID|Id)$", name))


def is_identifier(column: Column, *, counted: bool = False) -> bool:
    """Whether a column names or numbers the rows. `counted` says that a row stands for many subjects."""
    rows, distinct = len(column.codes), len(column.texts)
    if distinct > 2 and has_identifier_name(column.name):
        return True
    if distinct < 4 or distinct <= rows / 2:
        return False
    if column.matches("[0-9]{1,15}").all():
        serial = column.texts.astype("int64")
        return distinct == rows and serial.min() <= 1 and serial.max() - serial.min() == rows - 1
    mostly_text = column.matches(NUMBER).mean() < 0.5
    return bool(mostly_text and (distinct > 100 or (distinct == rows and not counted)))


def describe(name: str, values: pd.Series) -> str:
    """One line on a covariate."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        kind = f"categories {listing(values.cat.categories, 6)}"
    else:
        kind = f"numbers from {values.min():g} to {values.max():g}"
    if values.isna().all():
        return f"{name}: no values"
    return f"{name}: {kind}{'; some are missing' if values.isna().any() else ''}"
