"""Which column of study data holds each cell of the two-by-two table. Position never decides."""

import re

from pymc_dx.data import options
from pymc_dx.data.table import Column, Table, letters, spelling
from pymc_dx.errors import DataError, listing, suggestion

CELLS = ("tp", "fp", "fn", "tn")
# Each group's total, with the two cells that add up to it.
GROUPS = {"diseased": ("tp", "fn"), "healthy": ("tn", "fp")}
ROLES = (*CELLS, *GROUPS, "study", "year", "reference")

_NUMBER_OF = "(?:n|no|num|number|total)?(?:of)?"
_NAMES = {
    "tp": "tps?|tpos|truepos(?:itives?)?",
    "fp": "fps?|fpos|falsepos(?:itives?)?",
    "fn": "fns?|fneg|falseneg(?:atives?)?",
    "tn": "tns?|tneg|trueneg(?:atives?)?",
    "diseased": "diseased?|dis|cases|withdisease|infected",
    "healthy": "healthy|controls|no[nt]?diseased?|nondis|noncases|withoutdisease|uninfected",
}
_PATTERNS = {
    role: re.compile(f"{_NUMBER_OF}(?:{names}){{1,2}}(?:n|count|total)?") for role, names in _NAMES.items()
}
# The index test's result, then the reference's, as the R package HSROC writes them.
_SIGNS = {"++": "tp", "+-": "fp", "-+": "fn", "--": "tn"}
_NAMED_SIGNS = re.compile(r"(\w.*?) ?([+-])[ /,;&_]*(\w.*?) ?([+-])")
_REFERENCE_WORDS = (
    "ref",
    "reference",
    "referencetest",
    "referencestandard",
    "gold",
    "goldstandard",
    "disease",
)

_STUDY = ("study", "studyname", "studylabel", "studlab", "authoryear", "studyid", "studies", "studynames")
AUTHOR = ("author", "authors", "firstauthor")
_OTHER_LABELS = ("label", "name", "names", "citation", "trial", "paper", "publication", "id")
_YEAR = ("year", "publicationyear", "yearofpublication", "pubyear")
_REFERENCE = ("reference", "referencestandard", "referencetest")


def role_of(name: str) -> str | None:
    """The cell or group total that a name stands for."""
    if "%" in name:
        return None
    if signs := _SIGNS.get(re.sub(r"[ /,'()]", "", spelling(name))):
        return signs
    return next((role for role, pattern in _PATTERNS.items() if pattern.fullmatch(letters(name))), None)


def _signed(table: Table) -> dict[Column, dict[str, str]]:
    """Four columns with names like "PCR+/Ab-", each with its sign for both tests; otherwise nothing."""
    found = {
        column: {match[1]: match[2], match[3]: match[4]}
        for column in table
        if (match := _NAMED_SIGNS.fullmatch(spelling(column.name)))
    }
    tests = {test for signs in found.values() for test in signs}
    patterns = {frozenset(signs.items()) for signs in found.values() if len(signs) == 2}
    return found if len(tests) == 2 and len(found) == len(patterns) == 4 else {}


def holds_studies(table: Table) -> bool:
    """Whether the header is that of study data."""
    roles = {role_of(name) for name in table.names}
    cells = roles & set(CELLS)
    return len(cells) >= 3 or (len(cells) == 2 and bool(roles & set(GROUPS))) or bool(_signed(table))


def find_columns(table: Table, columns: object, reference_test: object) -> dict[str, Column]:
    """The column for each role that the data fill: those named in `columns`, then those known by name."""
    found: dict[str, Column] = {}
    for role, name in options.mapping("columns", columns, '{"tp": "hits"}').items():
        if role not in ROLES:
            raise DataError(f"columns: {role!r} is not a role in study data. {suggestion(role, ROLES)}")
        column = table.find(options.one_name("columns", name), "columns")
        if column in found.values():
            raise DataError(f"columns: {column.name!r} is given more than one role.")
        found[role] = column
    if reference_test is not None or not (found.keys() & set(CELLS) or any(map(role_of, table.names))):
        found = _from_signs(table, reference_test) | found

    free = [column for column in table if column not in found.values()]
    for role in [role for role in _NAMES if role not in found]:
        candidates = [column for column in free if role_of(column.name) == role]
        needed = role in CELLS or not all(cell in found for cell in GROUPS[role])
        if len(candidates) > 1 and needed:
            names = [column.name for column in candidates]
            raise DataError(
                f"{listing(map(repr, names))} could each be {role}. "
                f"Choose one, as in columns={{{role!r}: {names[0]!r}}}."
            )
        if candidates and needed:
            found[role] = candidates[0]
    _check_complete(table, found)

    labels = (*_STUDY, *AUTHOR, *_OTHER_LABELS)
    for role, known in {"study": labels, "year": _YEAR, "reference": _REFERENCE}.items():
        candidates = [column for column in table.called(known) if column not in found.values()]
        if candidates and role not in found:
            found[role] = next((column for column in candidates if column.name == role), candidates[0])
    return found


def unused_totals(table: Table, found: dict[str, Column]) -> dict[str, Column]:
    """Group totals that the four cells made unnecessary, and that can check them."""
    roles = {role_of(column.name): column for column in table if column not in found.values()}
    return {group: roles[group] for group in GROUPS if group in roles}


def _from_signs(table: Table, reference_test: object) -> dict[str, Column]:
    signed = _signed(table)
    if not signed:
        if reference_test is not None:
            raise DataError("reference_test is only for four columns with names like 'PCR+/Ab-'.")
        return {}
    example, signs = next(iter(signed.items()))
    tests = list(signs)
    if reference_test is not None:
        reference = spelling(options.one_name("reference_test", reference_test))
        if reference not in tests:
            raise DataError(
                f"reference_test: the header has no test {reference_test!r}. {suggestion(reference, tests)}"
            )
    elif len(known := [test for test in tests if letters(test) in _REFERENCE_WORDS]) == 1:
        [reference] = known
    else:
        first, second = (
            match[0] if (match := re.search(re.escape(test), example.name, re.IGNORECASE)) else test
            for test in tests
        )
        raise DataError(
            f"the header does not say whether {first} or {second} is the reference, which decides the false "
            f"positives and false negatives. Pass reference_test={first!r} or reference_test={second!r}, "
            'or name each cell, as in columns={"tp": ..., "fp": ..., "fn": ..., "tn": ...}.'
        )
    [index] = set(tests) - {reference}
    return {_SIGNS[signs[index] + signs[reference]]: column for column, signs in signed.items()}


def _check_complete(table: Table, found: dict[str, Column]) -> None:
    lacking = [
        cell
        for group, cells in GROUPS.items()
        for cell in cells
        if cell not in found and not (group in found and found.keys() & set(cells))
    ]
    if not lacking:
        return
    example = ", ".join(f'"{cell}": ...' for cell in CELLS if cell in lacking)
    message = (
        f"no column gives {listing(cell for cell in CELLS if cell in lacking)}. The columns are "
        f"{listing(map(repr, table.names)) or 'unnamed'}. Name the right ones with columns={{{example}}}."
    )
    if len(lacking) == len(CELLS):
        message += (
            " If these are subject data, with one column a test, fit them with dx.ConditionalIndependence, "
            "dx.FixedEffects or dx.RandomEffects, and read them with dx.read_subjects or dx.Subjects."
        )
    raise DataError(message)
