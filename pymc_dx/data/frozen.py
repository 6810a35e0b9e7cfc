"""What validated subjects and studies share: they cannot change, and they can say what was understood."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pymc_dx.data.values import describe


class Frozen:
    """Data whose attributes are set once."""

    _covariates: pd.DataFrame
    _ignored: Mapping[str, str]
    notes: tuple[str, ...]

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        # Also the constructors' way in, because an unpickled array is writeable again.
        for value in state.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        self.__dict__.update(state)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} cannot be changed. Make a new one from to_frame().")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    @property
    def covariates(self) -> pd.DataFrame:
        """One row for each row of the data: numbers as floats, and anything else as categories of text."""
        return self._covariates.copy(deep=False)

    @property
    def ignored(self) -> dict[str, str]:
        """The columns that were left out, each with the reason."""
        return dict(self._ignored)

    def _same_covariates(self, other: Frozen) -> bool:
        ours, theirs = self._covariates, other._covariates
        return set(ours) == set(theirs) and all(
            values.equals(theirs[name])
            # pandas ignores the order of categories, but it decides the baseline of a regression.
            and (values.dtype == float or values.cat.categories.equals(theirs[name].cat.categories))
            for name, values in ours.items()
        )

    def _closing_lines(self) -> list[str]:
        sections = {
            "Covariates": [describe(str(name), values) for name, values in self._covariates.items()],
            "Columns ignored": [f"{name}: {reason}" for name, reason in self._ignored.items()],
            "Notes": list(self.notes),
        }
        return [
            line
            for title, items in sections.items()
            if items
            for line in (f"{title}:", *(f"  {item}" for item in items))
        ]


def counted(number: int, one: str, many: str | None = None) -> str:
    """A number with its noun: "1 test", "1,200 subjects"."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def aligned(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """The lines of an indented table, with text to the left and counts to the right."""
    body = list(rows)
    left = [isinstance(cell, str) for cell in body[0]]
    lines = [header, *([cell if isinstance(cell, str) else f"{cell:,}" for cell in row] for row in body)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    formats = [f"{'<' if text else '>'}{width}" for text, width in zip(left, widths, strict=True)]
    return [f"  {'  '.join(map(format, line, formats, strict=True))}".rstrip() for line in lines]
