"""The algebra of the dependence terms phi, for any number k of tests within one class.

Equation numbers are those of Wang, Dendukuri, Zar and Joseph (2017), https://doi.org/10.1002/sim.7449.
Equation 1 defines phi: joint = independent(positive) + phi.

`positive`, shaped (..., k), is each test's probability of a positive result in the class: its sensitivity
among the diseased, and 1 - specificity among the healthy. `joint` and `phi` are shaped (..., 2**k), with
patterns from all positive to all negative and the last test changing fastest. Leading axes, such as chain
and draw, broadcast.
"""

import itertools
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pymc_dx.errors import ModelError, listing

__all__ = [
    "bounds",
    "check_feasible",
    "complete",
    "correlations",
    "covariance_bounds",
    "covariances",
    "free_patterns",
    "independent",
    "is_feasible",
    "joint_from_phi",
    "marginalise",
    "margins",
    "pairs",
    "pattern_names",
    "patterns",
    "phi_from_joint",
    "relative_dependence",
]

type Floats = NDArray[np.float64]

# Far above the rounding error of a sum of 2**k doubles, and far below any phi that matters.
_TOLERANCE = 1e-9
# A margin summed from a table misses an exact 0 or 1 by a few roundings.
_ROUNDING = 1e-14


def patterns(k: int) -> NDArray[np.int8]:
    """The results of k tests, one pattern a row, with 1 for positive.

    >>> patterns(2).tolist()
    [[1, 1], [1, 0], [0, 1], [0, 0]]
    """
    k = _test_count(k)
    return ((np.arange(2**k)[::-1, None] >> np.arange(k)[::-1]) & 1).astype(np.int8)


def pattern_names(k: int) -> list[str]:
    """The name of each pattern.

    >>> pattern_names(2)
    ['11', '10', '01', '00']
    """
    return ["".join(results) for results in itertools.product("10", repeat=_test_count(k))]


def pairs(k: int) -> list[tuple[int, int]]:
    """The positions of each pair of tests, in the order of every pairwise result.

    >>> pairs(3)
    [(0, 1), (0, 2), (1, 2)]
    """
    return list(itertools.combinations(range(_test_count(k)), 2))


def independent(positive: ArrayLike) -> Floats:
    """The probability of each pattern if the tests are independent.

    >>> independent([0.6, 0.7])
    array([0.42, 0.18, 0.28, 0.12])
    """
    return _over_patterns(np.multiply, _probabilities(positive))


def margins(joint: ArrayLike) -> Floats:
    """Each test's probability of a positive result.

    >>> margins([0.5, 0.1, 0.2, 0.2])
    array([0.6, 0.7])
    """
    table, k = _table(joint, "joint")
    return table @ patterns(k).astype(float)


def phi_from_joint(joint: ArrayLike) -> Floats:
    """The phi of a table of probabilities. They always satisfy equations 4, 5 and 7.

    >>> phi_from_joint([0.5, 0.1, 0.2, 0.2])
    array([ 0.08, -0.08, -0.08,  0.08])
    """
    table, _ = _table(joint, "joint")
    total = table.sum(axis=-1)
    # Looser than the default tolerance, to admit tables stored in single precision.
    if (wrong := abs(total - 1) > 1e-6).any():
        raise ModelError(
            f"joint adds up to {total[wrong][0]:.7g}, not 1. If it holds counts, divide them by their total."
        )
    if (negative := table < -_TOLERANCE).any():
        raise ModelError(f"joint holds {table[negative][0]:.6g}. Give probabilities, from 0 to 1.")
    return table - _over_patterns(np.multiply, margins(table))


def joint_from_phi(positive: ArrayLike, phi: ArrayLike) -> Floats:
    """The probability of each pattern, by equation 1. `check_feasible` says whether phi is possible.

    >>> joint_from_phi([0.6, 0.7], [0.08, -0.08, -0.08, 0.08])
    array([0.5, 0.1, 0.2, 0.2])
    """
    positive, phi = _matched(positive, phi)
    return independent(positive) + phi


def free_patterns(k: int) -> list[str]:
    """A choice of 2**k - k - 1 phi that determines the others: patterns with two or more positives.

    >>> free_patterns(3)
    ['111', '110', '101', '011']
    """
    return [name for name in pattern_names(k) if name.count("1") > 1]


def complete(free: Mapping[str, ArrayLike]) -> Floats:
    """All 2**k phi from the free ones, by solving equations 4 and 5 for the other k + 1.

    `free` maps the names of 2**k - k - 1 patterns to values that broadcast together. Not every choice
    of patterns determines the rest; `free_patterns(k)` always does. The bounds are not checked.

    >>> complete({"111": 0.25, "011": -0.12, "001": 0.01, "000": 0.16})
    array([ 0.25, -0.08, -0.14, -0.03, -0.12, -0.05,  0.01,  0.16])
    """
    k = _named_test_count(free)
    position = {name: index for index, name in enumerate(pattern_names(k))}
    given = [position[name] for name in free]
    rest = [index for name, index in position.items() if name not in free]
    if len(rest) != k + 1:
        raise ModelError(
            f"{k} tests have {2**k - k - 1} free phi, but {len(free)} were given. {_working_choice(k)}"
        )
    equalities = _equalities(k)
    if np.linalg.matrix_rank(equalities[rest]) <= k:
        raise ModelError(
            f"the choice {listing(map(repr, free))} is singular: the equalities tie these phi to each other "
            f"and leave the rest undetermined. {_working_choice(k)}"
        )
    columns = [_floats(value, f"phi[{name}]") for name, value in free.items()]
    try:
        values = np.stack(np.broadcast_arrays(*columns), axis=-1)
    except ValueError:
        shapes = listing(dict.fromkeys(column.shape for column in columns))
        raise ModelError(f"the free phi have shapes {shapes}. Give each the same draws.") from None
    phi = np.empty((*values.shape[:-1], 2**k))
    phi[..., given] = values
    phi[..., rest] = values @ -np.linalg.solve(equalities[rest].T, equalities[given].T).T
    return phi


def bounds(positive: ArrayLike) -> tuple[Floats, Floats]:
    """The lower and upper bound of each phi, by equation 7.

    Each holds for one pattern alone. With the equalities, a phi may be unable to reach its lower bound.

    >>> bounds([0.6, 0.7])
    (array([-0.42, -0.18, -0.28, -0.12]), array([0.18, 0.12, 0.12, 0.18]))
    """
    positive = _probabilities(positive)
    product = _over_patterns(np.multiply, positive)
    return -product, _over_patterns(np.minimum, positive) - product


def is_feasible(positive: ArrayLike, phi: ArrayLike, tolerance: float = _TOLERANCE) -> NDArray[np.bool_]:
    """Whether equations 4, 5 and 7 hold to within `tolerance`, for each draw. NaN is not feasible.

    >>> is_feasible([0.6, 0.7], complete({"11": [0.18, 0.19]}))
    array([ True, False])
    """
    positive, phi = _matched(positive, phi)
    if not tolerance >= 0:
        raise ModelError(f"tolerance is {tolerance!r}. Give a small positive number, such as 1e-9.")
    lower, upper = bounds(positive)
    within = ((phi >= lower - tolerance) & (phi <= upper + tolerance)).all(axis=-1)
    # An infinite phi has already failed its bound, and would only make the sums warn.
    sums = np.where(np.isfinite(phi), phi, 0) @ _equalities(positive.shape[-1])
    negative_sums = sums[..., :1] - sums[..., 1:]
    return within & (abs(sums) <= tolerance).all(axis=-1) & (abs(negative_sums) <= tolerance).all(axis=-1)


def check_feasible(positive: ArrayLike, phi: ArrayLike, tolerance: float = _TOLERANCE) -> None:
    """Raise a ModelError that names the first equality or bound that phi breaks, if there is one.

    >>> check_feasible([0.6, 0.7], complete({"11": 0.19}))  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    pymc_dx.errors.ModelError: phi[11] is 0.19, above its upper bound of 0.18 (equation 7) ...
    """
    positive, phi = _matched(positive, phi)
    feasible = is_feasible(positive, phi, tolerance)
    if feasible.all():
        return
    draw = tuple(np.argwhere(~feasible)[0].tolist())
    positive, phi = (np.broadcast_to(a, (*feasible.shape, a.shape[-1]))[draw] for a in (positive, phi))
    place = f"at index {list(draw)}, " if draw else ""
    raise ModelError(place + _violation(positive, phi, tolerance))


def marginalise(values: ArrayLike, keep: Iterable[int]) -> Floats:
    """The phi, or the joint, of the tests at the positions `keep`, in that order (equations 2 and 3).

    >>> marginalise([0.25, -0.08, -0.14, -0.03, -0.12, -0.05, 0.01, 0.16], keep=[0, 2])
    array([ 0.11, -0.11, -0.11,  0.11])
    """
    table, k = _table(values, "values")
    kept = list(keep) if isinstance(keep, Iterable) else []
    if not kept or not all(_is_integer(i) and 0 <= i < k for i in kept) or len(set(kept)) < len(kept):
        raise ModelError(f"keep is {keep!r}. List one or more different positions from 0 to {k - 1}.")
    leading = table.shape[:-1]
    # Cells are numbered as the patterns are, so the kept tests' bits give each cell its place in the result.
    place = (1 - patterns(k)[:, kept]) @ 2 ** np.arange(len(kept))[::-1]
    grouped = np.take(table, np.argsort(place, kind="stable"), axis=-1)
    return grouped.reshape(*leading, 2 ** len(kept), 2 ** (k - len(kept))).sum(axis=-1)


def covariances(phi: ArrayLike) -> Floats:
    """The covariance of each pair of tests, which is the pair's own phi[11]. Shaped (..., pairs).

    >>> covariances([0.25, -0.08, -0.14, -0.03, -0.12, -0.05, 0.01, 0.16])
    array([0.17, 0.11, 0.13])
    """
    table, k = _table(phi, "phi")
    first, second = _by_pair(patterns(k).astype(float))
    return table @ (first * second)


def covariance_bounds(first: Any, second: Any) -> tuple[Any, Any]:
    """The lowest and highest covariance of two tests with these probabilities of a positive result.

    Takes numbers, arrays or PyTensor tensors. Two specificities give the same bounds as their complements.

    >>> covariance_bounds(0.5, 0.75)
    (-0.125, 0.125)
    """
    # The usual forms, such as min(first, second) - first * second, lose a small bound's digits near 1.
    lower = -_lesser(first * second, (1 - first) * (1 - second))
    return lower, _lesser(first * (1 - second), (1 - first) * second)


def relative_dependence(positive: ArrayLike, phi: ArrayLike) -> Floats:
    """Each pair's covariance as a share of its bound on the same side, from -1 to 1. Shaped (..., pairs).

    It is 0 where a test's probability is 0 or 1, since such a test does not vary.

    >>> relative_dependence([0.6, 0.7], complete({"11": [0.09, -0.09]}))
    array([[ 0.5 ],
           [-0.75]])
    """
    first, second, covariance = _pairwise(positive, phi)
    lower, upper = covariance_bounds(first, second)
    return _share(covariance, np.where(covariance < 0, -lower, upper))


def correlations(positive: ArrayLike, phi: ArrayLike) -> Floats:
    """Each pair's Pearson correlation, or 0 where a test's probability is 0 or 1. Shaped (..., pairs).

    >>> correlations([0.5, 0.5], complete({"11": 0.125}))
    array([0.5])
    """
    first, second, covariance = _pairwise(positive, phi)
    return _share(covariance, np.sqrt(first * (1 - first) * second * (1 - second)))


def _lesser(a: Any, b: Any) -> Any:
    """The lesser of two non-negative values, without min(), which cannot compare tensors or arrays."""
    # Dividing by the greater is precise however small the lesser is. With (a + b - |a - b|) / 2, rounding
    # can push a bound so far out that a pattern's probability is negative. The constant avoids 0 / 0.
    return a * b / ((a + b + abs(a - b)) / 2 + 1e-100)


def _share(covariance: Floats, limit: Floats) -> Floats:
    """covariance / limit, kept from straying past -1 or 1 by rounding, though not by an infeasible phi."""
    covariance, limit = np.broadcast_arrays(covariance, limit)
    ratio = np.divide(covariance, limit, out=np.where(np.isnan(covariance), np.nan, 0.0), where=limit != 0)
    return np.where(abs(covariance) <= limit + _TOLERANCE, ratio.clip(-1, 1), ratio)


def _pairwise(positive: ArrayLike, phi: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """For each pair, its first and second test's probability and their covariance."""
    positive, phi = _matched(positive, phi)
    # Otherwise a test that does not vary would report one rounding error divided by another.
    constant = np.minimum(positive, 1 - positive) < _ROUNDING
    return *_by_pair(np.where(constant, positive.round(), positive)), covariances(phi)


def _by_pair(values: Floats) -> tuple[Floats, Floats]:
    first, second = np.triu_indices(values.shape[-1], 1)
    return values[..., first], values[..., second]


def _over_patterns(combine: np.ufunc, positive: Floats) -> Floats:
    """Combine P(T_i = t_i) over the tests, for each pattern t, with no array shaped (..., 2**k, k)."""
    table = np.empty((*positive.shape[:-1], 2 ** positive.shape[-1]))
    table[..., 0] = 1
    for done, test in enumerate(reversed(range(positive.shape[-1]))):
        size, probability = 2**done, positive[..., test, None]
        combine(table[..., :size], 1 - probability, out=table[..., size : 2 * size])
        combine(table[..., :size], probability, out=table[..., :size])
    return table


def _equalities(k: int) -> Floats:
    """The matrix E with phi @ E = 0: equation 5, then equation 4 for each test's positive result."""
    return np.column_stack([np.ones(2**k), patterns(k)])


def _violation(positive: Floats, phi: Floats, tolerance: float) -> str:
    """What is wrong with one infeasible draw."""
    k = len(positive)
    names = pattern_names(k)
    if np.isnan(positive).any():
        return f"positive[{np.isnan(positive).argmax()}] is nan. Give a probability from 0 to 1."
    if (missing := ~np.isfinite(phi)).any():
        return f"phi[{names[missing.argmax()]}] is {phi[missing][0]}. Give a finite number."
    remedy = "Give only the free phi, and let complete() derive the others."
    total, *sums = phi @ _equalities(k)
    if abs(total) > tolerance:
        return f"the phi add up to {total:.6g}, but must add up to 0 (equation 5). {remedy}"
    for test, positive_sum in enumerate(sums):
        for result, value in (("1", positive_sum), ("0", total - positive_sum)):
            if abs(value) > tolerance:
                return (
                    f"the phi of patterns {listing(name for name in names if name[test] == result)}, where "
                    f"the test at position {test} is {'positive' if result == '1' else 'negative'}, add up "
                    f"to {value:.6g}, but must add up to 0 (equation 4). {remedy}"
                )
    lower, upper = bounds(positive)
    index = np.argmax((phi < lower - tolerance) | (phi > upper + tolerance))
    side, bound = ("below its lower", lower) if phi[index] < lower[index] else ("above its upper", upper)
    return (
        f"phi[{names[index]}] is {phi[index]:.10g}, {side} bound of {bound[index] + 0.0:.10g} (equation 7) "
        f"for tests that are positive with probabilities {listing(f'{p:.6g}' for p in positive)}. "
        "Move the phi towards 0."
    )


def _working_choice(k: int) -> str:
    return f"One choice that works is free_patterns({k}): {listing(map(repr, free_patterns(k)))}."


def _named_test_count(free: Mapping[str, ArrayLike]) -> int:
    """The number of tests that the keys of `free` imply."""
    if not isinstance(free, Mapping) or not free:
        raise ModelError("give the free phi by pattern name, as in {'11': 0.05} for two tests.")
    for name in free:
        if not isinstance(name, str) or len(name) < 2 or set(name) - {"0", "1"}:
            raise ModelError(
                f"{name!r} is not a pattern of two or more tests. Write a 1 or a 0 for each test, in quotes, "
                "as in '110'."
            )
    if len(by_length := {len(name): name for name in free}) > 1:
        raise ModelError(
            f"patterns {listing(map(repr, by_length.values()))} differ in length. "
            "Give each a result for every test."
        )
    return next(iter(by_length))


def _is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _test_count(k: int) -> int:
    if not _is_integer(k) or k < 1:
        raise ModelError(f"k is {k!r}. Give the number of tests, a whole number from 1 up.")
    return int(k)


def _floats(values: ArrayLike, name: str) -> Floats:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ModelError(f"{name} must be numbers, in an array or in lists of equal length.") from error


def _probabilities(positive: ArrayLike) -> Floats:
    values = _floats(positive, "positive")
    if not values.ndim or not values.shape[-1]:
        raise ModelError(f"positive has shape {values.shape}. Its last axis needs one probability a test.")
    if (outside := (values < -_TOLERANCE) | (values > 1 + _TOLERANCE)).any():
        raise ModelError(
            f"positive holds {values[outside][0]:.10g}, which is not from 0 to 1. For 95%, write 0.95."
        )
    return values.clip(0, 1)


def _table(values: ArrayLike, name: str) -> tuple[Floats, int]:
    """An array with one value a pattern on its last axis, and its number of tests."""
    table = _floats(values, name)
    size = table.shape[-1] if table.ndim else 0
    if size < 2 or size.bit_count() != 1:
        raise ModelError(
            f"{name} has shape {table.shape}. Its last axis needs one value a pattern: "
            "4 for two tests, 8 for three, and so on."
        )
    return table, size.bit_length() - 1


def _matched(positive: ArrayLike, phi: ArrayLike) -> tuple[Floats, Floats]:
    positive, (phi, k) = _probabilities(positive), _table(phi, "phi")
    if positive.shape[-1] != k:
        raise ModelError(
            f"positive has {positive.shape[-1]} tests, which need {2 ** positive.shape[-1]} phi, but there "
            f"are {2**k}. Put the tests and the patterns on the last axes."
        )
    try:
        np.broadcast_shapes(positive.shape[:-1], phi.shape[:-1])
    except ValueError:
        raise ModelError(
            f"positive has shape {positive.shape} and phi {phi.shape}. Give both the same draws."
        ) from None
    return positive, phi
