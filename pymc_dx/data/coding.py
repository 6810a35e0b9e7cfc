"""Which cells of a test's column mean positive, negative and not done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pymc_dx.data import options
from pymc_dx.data.table import Column, Table, natural
from pymc_dx.data.values import ABSENT
from pymc_dx.errors import DataError, listing

NOT_DONE = -1

# Positive and negative spellings. Spreadsheets write TRUE and FALSE in their user's language.
FAMILIES = {
    "1/0": ("1", "0"),
    "+/-": ("+", "-"),
    "pos/neg": (
        "pos,pos.,positive,p,+ve,positiv,positif,positivo,reactive,detected",
        "neg,neg.,negative,n,-ve,negativ,negatif,négatif,negativo,non-reactive,nonreactive,non reactive,"
        "not detected",
    ),
    "yes/no": ("yes,y,ja,oui,si,sí,sim,present", "no,n,nein,nee,non,não,absent"),
    "true/false": ("true,t,wahr,vrai,verdadero,vero,waar", "false,f,falsch,faux,falso,onwaar"),
}
RESULTS = {
    word: result
    for positive, negative in FAMILIES.values()
    for result, words in ((1, positive), (0, negative))
    for word in words.split(",")
}
UNTESTED = ABSENT | {"not done", "not tested", "not performed", "untested"}

_MEANING = {1: "positive", 0: "negative", NOT_DONE: "not done"}


def _is_number(word: str) -> bool:
    return word.removeprefix("-").replace(".", "", 1).isdecimal()


@dataclass(frozen=True)
class Coding:
    """The values that the user gave for one test, as spellings."""

    positive: frozenset[str] = frozenset()
    negative: frozenset[str] = frozenset()
    missing: frozenset[str] = frozenset()

    def meanings(self) -> dict[str, int]:
        """The result that each known spelling stands for."""
        known = dict(RESULTS)
        for result, words in ((1, self.positive), (0, self.negative)):
            for word in words:
                if RESULTS.get(word) == result:
                    continue
                # Once 2 is positive or "yes" is negative, 1 and "no" have lost their usual meaning too.
                for family in FAMILIES.values():
                    members = ",".join(family).split(",")
                    if word in members or (_is_number(word) and "1" in members):
                        known = {other: value for other, value in known.items() if other not in members}
        known |= dict.fromkeys(UNTESTED | self.missing, NOT_DONE)
        return known | dict.fromkeys(self.positive, 1) | dict.fromkeys(self.negative, 0)


def codings(
    table: Table, tests: Sequence[str], positive: object, negative: object, missing: object
) -> dict[str, Coding]:
    """Each test's coding, from options that hold for all the tests or are given test by test."""
    given = {
        option: options.by_column(option, value, table, tests)
        for option, value in {"positive": positive, "negative": negative, "missing": missing}.items()
    }
    for option in ("positive", "negative"):
        if others := [name for name in given[option] if name not in tests]:
            raise DataError(f"{option}: {others[0]!r} is not one of the tests, {listing(map(repr, tests))}.")
    found = {test: Coding(*(each.get(test, frozenset()) for each in given.values())) for test in tests}
    for coding in found.values():
        if both := coding.positive & coding.negative | (coding.positive | coding.negative) & coding.missing:
            raise DataError(f"{min(both)!r} is in more than one of positive, negative and missing.")
    return found


def read_results(
    columns: Sequence[Column], given: Mapping[str, Coding]
) -> list[tuple[NDArray[np.int8], str]]:
    """For each test, its result in every row and a sentence on how it was coded."""
    for column in columns:
        if len(column.texts) > 1000:
            raise _unknown(column, given[column.name].meanings())
    signs = any("+" in column.spellings for column in columns)
    read = []
    for column in columns:
        coding = given[column.name]
        known = coding.meanings()
        known |= _other_side([other for other in columns if given[other.name] == coding], coding)
        if any(word not in known for word in column.spellings):
            raise _unknown(column, known)
        results = np.array([known[word] for word in column.spellings], dtype=np.int8)
        if "-" in column.spellings and "-" not in coding.positive | coding.negative | coding.missing:
            done = {word for word in column.spellings if known[word] != NOT_DONE}
            if not signs or done - {"+", "-"} - coding.positive:
                row = column.first(np.array(column.spellings) == "-")
                raise DataError(
                    f"{column.place(row)}: {column.cell(row)!r} could mean negative or not done here. "
                    'Pass negative=["-"] or missing=["-"].'
                )
        read.append((results[column.codes], _sentence(column, results)))
    return read


def _other_side(columns: Sequence[Column], coding: Coding) -> dict[str, int]:
    """Given only the positive value, the one other value of the tests is negative, and the reverse."""
    if bool(coding.positive) == bool(coding.negative):
        return {}
    side = 0 if coding.positive else 1
    known = coding.meanings()
    unknown = {word for column in columns for word in column.spellings if word not in known}
    if len(unknown) != 1:
        return {}
    # Beside a value that is already on that side, the unknown one is a third result, such as "equivocal".
    holders = [column for column in columns if unknown <= set(column.spellings)]
    seen = {known.get(word) for column in holders for word in column.spellings}
    return {} if side in seen or 1 - side not in seen else dict.fromkeys(unknown, side)


def _unknown(column: Column, known: Mapping[str, int]) -> DataError:
    """The error for the first cell that is no result, with the remedy that suits the column."""
    unknown = np.array([word not in known for word in column.spellings])
    done = sorted({word for word in column.spellings if known.get(word) != NOT_DONE}, key=natural)
    # Where 1 and 2 are both unexplained, "equivocal" beside them is still the cell to point at.
    words = unknown & np.array([not _is_number(word) for word in column.spellings])
    row = column.first(words if words.any() else unknown)
    cell = column.cell(row)
    start = f"{column.place(row)}: {cell!r} is neither positive nor negative."
    if len(done) == 2 and (all(map(_is_number, done)) or not any(word in known for word in done)):
        remedy = (
            f"The column holds {done[0]!r} and {done[1]!r}: say which is positive, as in "
            f"positive={done[1]!r}, negative={done[0]!r}."
        )
    elif unknown.sum() > 5:
        remedy = "A test needs two results, so apply its cut-off first."
    else:
        remedy = f"To treat it as not done, pass missing=[{cell!r}]; to count it, use positive= or negative=."
    return DataError(f"{start} {remedy} If the column is not a test, name those that are with tests=[...].")


def _sentence(column: Column, results: NDArray[np.int8]) -> str:
    parts = [
        f"{', '.join(sorted(text or 'blank' for text in column.texts[results == result]))} = {meaning}"
        for result, meaning in _MEANING.items()
        if (results == result).any()
    ]
    return "; ".join(parts)
