"""Checks on the options of the readers, which may come straight from a TOML file."""

import datetime
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real

import numpy as np

from pymc_dx.data.table import Table, spelling
from pymc_dx.errors import DataError, listing

type Value = str | float | bool
type Values = Value | Sequence[Value]
type ByColumn = Values | Mapping[str, Values]


def one_name(option: str, given: object) -> str:
    """An option that names one column."""
    if isinstance(given, bool) or not isinstance(given, str | int | np.integer):
        raise DataError(f"{option}: expected the name of a column, not {given!r}.")
    return str(given)


def names(option: str, given: object) -> list[str]:
    """An option that names columns in order. One name may stand alone."""
    if isinstance(given, str):
        return [given]
    if not isinstance(given, Iterable) or isinstance(given, Mapping | set | frozenset):
        raise DataError(f'{option}: expected a list of names, such as ["a", "b"], not {given!r}.')
    found = [one_name(option, name) for name in given]
    if twice := [name for name, times in Counter(found).items() if times > 1]:
        raise DataError(f"{option}: {listing(map(repr, twice))} is named more than once.")
    return found


def values(option: str, given: object) -> frozenset[str]:
    """An option that gives one cell value or a list of them, as spellings."""
    if given is None:
        return frozenset()
    found = list(given) if isinstance(given, list | tuple | set | frozenset | np.ndarray) else [given]
    if not all(isinstance(value, str | Real | np.bool_ | datetime.date) for value in found):
        raise DataError(f"{option}: expected a value or a list of values, not {given!r}.")
    return frozenset(map(spelling, found))


def mapping(option: str, given: object, example: str) -> dict[str, object]:
    """An option that is a table of names and values."""
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise DataError(f"{option}: expected a mapping, such as {example}, not {given!r}.")
    return {one_name(option, name): value for name, value in given.items()}


def by_column(option: str, given: object, table: Table, default: Iterable[str]) -> dict[str, frozenset[str]]:
    """An option that gives values for the `default` columns, or maps columns to their own values."""
    if not isinstance(given, Mapping):
        return dict.fromkeys(default, values(option, given))
    return {
        table.find(name, option).name: values(option, value)
        for name, value in mapping(option, given, "").items()
    }


def decimal_mark(given: object) -> str | None:
    """The option `decimal`."""
    if given is None or (isinstance(given, str) and given in (".", ",")):
        return given
    raise DataError(f'decimal: expected "." or ",", not {given!r}.')
