"""The errors and the warning that the package raises, and the wording that they share."""

import difflib
from collections.abc import Iterable


class DataError(ValueError):
    """The data cannot be used as they are. The message names the place, the value and the remedy."""


class ModelError(ValueError):
    """A model, prior or setting is wrong, or does not suit the data."""


class FitWarning(UserWarning):
    """A fit's numbers should not be reported until the cause is understood."""


def listing(names: Iterable[object], most: int = 12) -> str:
    """Join names for a sentence: "a, b and c", cut short after `most` of them."""
    words = [str(name) for name in names]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def suggestion(name: object, known: Iterable[str]) -> str:
    """A sentence to end an error about an unknown name: the nearest known one, or else all of them."""
    by_case = {choice.casefold(): choice for choice in known}
    if nearest := difflib.get_close_matches(str(name).casefold(), by_case, n=1):
        return f"Did you mean {by_case[nearest[0]]!r}?"
    return f"The choices are {listing(map(repr, by_case.values()))}." if by_case else "There are none."
