"""Priors as small immutable values, with ways to state them in an expert's terms or as plain data.

SciPy is imported where it is needed, so that importing this module does not slow the command line.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass, fields, replace
from numbers import Real
from typing import Any, ClassVar, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pymc_dx.errors import ModelError, listing, suggestion

__all__ = [
    "Beta",
    "Gamma",
    "HalfCauchy",
    "HalfNormal",
    "Normal",
    "Prior",
    "Uniform",
    "as_prior",
    "is_prior_dict",
]

type Floats = NDArray[np.float64]

# Below this, the incomplete beta function and its inverse approach underflow and lose their digits.
_LEAST_MASS = 1e-100


@dataclass(frozen=True, repr=False)
class Prior(ABC):
    """The prior distribution of one number. Priors compare, hash and pickle by value."""

    _key: ClassVar[str]
    _positive: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        for field in fields(self):
            name = f"{type(self).__name__}'s {field.name}"
            value = _number(getattr(self, field.name), name)
            if field.name in self._positive and value <= 0:
                raise ModelError(
                    f"{name} is {value:g}, but must be greater than 0. "
                    "To fix a value, give a plain number in place of the prior."
                )
            object.__setattr__(self, field.name, value)

    @property
    @abstractmethod
    def support(self) -> tuple[float, float]:
        """The lowest and the highest value that the prior allows."""

    @abstractmethod
    def _quantile(self, q: Floats) -> Floats: ...

    @abstractmethod
    def _logpdf(self, x: Floats) -> Floats:
        """The log density at finite points of the support."""

    @overload
    def quantile(self, q: float) -> float: ...
    @overload
    def quantile(self, q: ArrayLike) -> Floats | Any: ...
    def quantile(self, q: ArrayLike) -> float | Floats:
        """The value below which the prior puts probability `q`: a float, or an array shaped like `q`.

        >>> Uniform(0, 2).quantile([0.25, 0.5])
        array([0.5, 1. ])
        """
        levels = np.asarray(q, dtype=float)
        if not (valid := (levels >= 0) & (levels <= 1)).all():
            raise ModelError(f"q is {levels[~valid][0]:g}, but must be from 0 to 1. For 95%, write 0.95.")
        values = self._quantile(levels)
        return values if levels.ndim else float(values)

    @property
    def median(self) -> float:
        """The value that halves the prior."""
        return self.quantile(0.5)

    def interval(self, prob: float = 0.95) -> tuple[float, float]:
        """The interval with equal tails that holds probability `prob`."""
        tail = (1 - _level(prob)) / 2
        low, high = self._quantile(np.array([tail, 1 - tail]))
        return float(low), float(high)

    @overload
    def logpdf(self, x: float) -> float: ...
    @overload
    def logpdf(self, x: ArrayLike) -> Floats | Any: ...
    def logpdf(self, x: ArrayLike) -> float | Floats:
        """The normalised log density, which is -inf outside the support."""
        points = np.asarray(x, dtype=float)
        low, high = self.support
        inside = np.isfinite(points) & (points >= low) & (points <= high)
        values = np.where(np.isnan(points), np.nan, -np.inf)
        values[inside] = self._logpdf(points[inside])
        return values if points.ndim else float(values)

    def to_dict(self) -> dict[str, Any]:
        """The plain data from which `as_prior` makes an equal prior.

        >>> Gamma(2, 0.5).to_dict()
        {'gamma': [2.0, 0.5]}
        """
        values = list(astuple(self))
        return {self._key: values if len(values) > 1 else values[0]}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(_short(value) for value in astuple(self))})"

    def __str__(self) -> str:
        values = (self.median, *self.interval())
        # A narrow prior needs more digits, or its interval would read "0.5 to 0.5".
        digits = next((n for n in range(3, 9) if len({_short(v, n) for v in values}) == 3), 3)
        median, low, high = (_short(value, digits) for value in values)
        return f"{self!r}: median {median}, 95% interval {low} to {high}"


@dataclass(frozen=True, repr=False)
class Beta(Prior):
    """A Beta prior on a probability. `lower` and `upper` truncate it; they do not rescale it.

    >>> print(Beta(71.25, 3.75))
    Beta(71.25, 3.75): median 0.954, 95% interval 0.891 to 0.987
    """

    alpha: float
    beta: float
    lower: float = 0.0
    upper: float = 1.0

    _key = "beta"
    _positive = ("alpha", "beta")

    def __post_init__(self) -> None:
        super().__post_init__()
        _probability_range(self.lower, self.upper, "Beta's truncation")
        if self._is_truncated and not self._masses()[1] > _LEAST_MASS:
            raise ModelError(
                f"Beta({_short(self.alpha)}, {_short(self.beta)}) has next to no probability between "
                f"{_short(self.lower)} and {_short(self.upper)}. Widen the truncation, or check that "
                "alpha and beta are not swapped."
            )

    @classmethod
    def from_range(cls, lower: float, upper: float) -> Self:
        """The Beta whose mean is the centre of a range and whose SD is a quarter of its width.

        This is the rule of the R package HSROC (Schiller and Dendukuri 2015), including its exception
        that (0, 1) gives Beta(1, 1). The range is only roughly a 95% interval, least so near 0 or 1.

        >>> Beta.from_range(0.9, 1)
        Beta(71.25, 3.75)
        """
        lower, upper = _probability_range(lower, upper, "the range")
        if (lower, upper) == (0, 1):
            return cls(1, 1)
        mean, width = (lower + upper) / 2, upper - lower
        size = 16 * (mean / width) * ((1 - mean) / width) - 1
        # Rounding error would make the result unequal to the Beta that a reader types from a paper.
        return cls(float(f"{mean * size:.13g}"), float(f"{(1 - mean) * size:.13g}"))

    @classmethod
    def from_quantiles(cls, lower: float, upper: float, prob: float = 0.95) -> Self:
        """The Beta with probability `prob` between `lower` and `upper`, and equal tails outside them.

        Wang et al. (2017, https://doi.org/10.1002/sim.7449) state their priors in this way.

        >>> Beta.from_quantiles(0.5, 0.7)
        Beta(54.5302, 36.0309)
        """
        from scipy import special

        lower, upper = _probability_range(lower, upper, "the interval")
        tail = (1 - _level(prob)) / 2
        if lower == 0 or upper == 1:
            raise ModelError(
                f"no Beta has a quantile at exactly 0 or 1, as ({_short(lower)}, {_short(upper)}) asks. "
                "Move that end inwards (0.999 for 1, say), or use Beta.from_range or Beta.from_mode."
            )

        # Two nested monotone searches need no starting point, which a joint search does near 0 and 1.
        def beta_for(alpha: float) -> float:
            return _positive_root(lambda beta: special.betainc(alpha, beta, lower) - tail)

        alpha = _positive_root(lambda alpha: tail - special.betaincc(alpha, beta_for(alpha), upper))
        beta = beta_for(alpha)
        tails = [special.betainc(alpha, beta, lower), special.betaincc(alpha, beta, upper)]
        if not np.allclose(tails, tail, rtol=1e-6, atol=0):
            raise ModelError(
                f"found no Beta with probability {prob:g} between {lower!r} and {upper!r}. "
                "State a less extreme interval, or fix the value with a plain number."
            )
        return cls(alpha, beta)

    @classmethod
    def from_mode(
        cls, mode: float, *, above: float | None = None, below: float | None = None, prob: float = 0.95
    ) -> Self:
        """The Beta that peaks at `mode` and has probability `prob` above, or below, one other value.

        Where two Betas fit, this is the narrower: the one that narrows further as `prob` rises.

        >>> Beta.from_mode(0.9, above=0.8)  # most likely 0.9, and 95% sure that it is above 0.8
        Beta(42.5732, 5.61924)
        """
        from scipy import optimize, special

        if (above is None) == (below is None):
            raise ModelError(
                "a mode needs exactly one of above and below, as in Beta.from_mode(0.9, above=0.8). "
                "To state both ends, use Beta.from_quantiles."
            )
        side, other = ("above", "below") if below is None else ("below", "above")
        mode, prob = _probability(mode, "the mode"), _level(prob)
        limit = _probability(above if below is None else below, side)
        claim = f"most likely {_short(mode)} and {_short(100 * prob)}% sure to be {side} {_short(limit)}"
        if not (0 < limit < mode if side == "above" else mode < limit < 1):
            raise ModelError(
                f"cannot make a Beta that is {claim}: {side} must lie strictly between the mode and "
                f"{int(side == 'below')}. Change it, or use {other} instead."
            )
        outside = special.betainc if side == "above" else special.betaincc

        def excess(log_size: Any) -> Any:
            size = np.exp(log_size)
            return outside(1 + mode * size, 1 + (1 - mode) * size, limit) - (1 - prob)

        # The tail can grow before it shrinks, so scan for the last crossing before refining it.
        grid = np.linspace(-14, 28, 841)
        too_wide = np.flatnonzero(excess(grid) > 0)
        if not too_wide.size:
            raise ModelError(
                f"no Beta is {claim}: every Beta with that mode is surer than this. "
                f"Move {side} nearer to the mode, raise prob, or use the flat Beta(1, 1)."
            )
        if (last := too_wide[-1]) == grid.size - 1:
            raise ModelError(f"a Beta that is {claim} is all but a point. Fix the value with a plain number.")
        size = math.exp(optimize.brentq(excess, grid[last], grid[last + 1], xtol=1e-14))
        return cls(1 + mode * size, 1 + (1 - mode) * size)

    def truncated(self, lower: float = 0.0, upper: float = 1.0) -> Self:
        """This prior, given that the value is between `lower` and `upper`. Earlier limits still hold.

        >>> Beta(2, 1).truncated(lower=0.5)
        Beta(2, 1, lower=0.5)
        """
        lower, upper = _probability_range(lower, upper, "the truncation")
        if lower >= self.upper or upper <= self.lower:
            raise ModelError(
                f"{self!r} has no probability between {_short(lower)} and {_short(upper)}. "
                "Truncate the original Beta instead."
            )
        return replace(self, lower=max(lower, self.lower), upper=min(upper, self.upper))

    @property
    def support(self) -> tuple[float, float]:
        return self.lower, self.upper

    @property
    def _is_truncated(self) -> bool:
        return self.support != (0, 1)

    def _masses(self) -> tuple[float, float, float]:
        """The probability below, between and above the limits, before truncation."""
        from scipy import special

        if not self._is_truncated:
            return 0.0, 1.0, 0.0
        below = special.betainc(self.alpha, self.beta, self.support)
        above = special.betaincc(self.alpha, self.beta, self.support)
        # Subtract in the smaller tail: in the other, both terms may round to 1.
        between = below[1] - below[0] if below[1] < above[0] else above[0] - above[1]
        return float(below[0]), float(between), float(above[1])

    def _quantile(self, q: Floats) -> Floats:
        from scipy import special

        if not self._is_truncated:
            return special.betaincinv(self.alpha, self.beta, q)
        below, between, above = self._masses()
        left, right = below + q * between, above + (1 - q) * between
        values = np.where(
            left <= right,
            special.betaincinv(self.alpha, self.beta, left),
            special.betainccinv(self.alpha, self.beta, right),
        )
        return np.where(q == 0, self.lower, np.where(q == 1, self.upper, values.clip(*self.support)))

    def _logpdf(self, x: Floats) -> Floats:
        from scipy import special

        constant = special.betaln(self.alpha, self.beta) + math.log(self._masses()[1])
        return special.xlogy(self.alpha - 1, x) + special.xlog1py(self.beta - 1, -x) - constant

    def to_dict(self) -> dict[str, Any]:
        truncation = {"truncate": list(self.support)} if self._is_truncated else {}
        return {self._key: [self.alpha, self.beta], **truncation}

    def __repr__(self) -> str:
        lower = f", lower={_short(self.lower)}" if self.lower > 0 else ""
        upper = f", upper={_short(self.upper)}" if self.upper < 1 else ""
        return f"Beta({_short(self.alpha)}, {_short(self.beta)}{lower}{upper})"


@dataclass(frozen=True, repr=False)
class Uniform(Prior):
    """A flat prior between two finite limits."""

    lower: float = 0.0
    upper: float = 1.0

    _key = "uniform"

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_order(self.lower, self.upper, "Uniform")

    @property
    def support(self) -> tuple[float, float]:
        return self.lower, self.upper

    def _quantile(self, q: Floats) -> Floats:
        return np.clip((1 - q) * self.lower + q * self.upper, self.lower, self.upper)

    def _logpdf(self, x: Floats) -> Floats:
        return np.full_like(x, -math.log(self.upper - self.lower))


@dataclass(frozen=True, repr=False)
class Normal(Prior):
    """A normal prior. `sigma` is the standard deviation, not the precision that BUGS and JAGS take."""

    mu: float = 0.0
    sigma: float = 1.0

    _key = "normal"
    _positive = ("sigma",)

    @property
    def support(self) -> tuple[float, float]:
        return -math.inf, math.inf

    def _quantile(self, q: Floats) -> Floats:
        from scipy import special

        return self.mu + self.sigma * special.ndtri(q)

    def _logpdf(self, x: Floats) -> Floats:
        return -0.5 * ((x - self.mu) / self.sigma) ** 2 - math.log(self.sigma * math.sqrt(2 * math.pi))


@dataclass(frozen=True, repr=False)
class HalfNormal(Prior):
    """The positive half of Normal(0, sigma)."""

    sigma: float = 1.0

    _key = "half_normal"
    _positive = ("sigma",)

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, math.inf

    def _quantile(self, q: Floats) -> Floats:
        from scipy import special

        return self.sigma * math.sqrt(2) * special.erfinv(q)

    def _logpdf(self, x: Floats) -> Floats:
        return -0.5 * (x / self.sigma) ** 2 - math.log(self.sigma * math.sqrt(math.pi / 2))


@dataclass(frozen=True, repr=False)
class HalfCauchy(Prior):
    """The positive half of a Cauchy distribution centred on 0. `scale` is its median."""

    scale: float = 1.0

    _key = "half_cauchy"
    _positive = ("scale",)

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, math.inf

    def _quantile(self, q: Floats) -> Floats:
        # tan(pi q / 2), as a ratio that keeps its digits in the upper tail and is infinite at q = 1.
        sine, cosine = np.sin(np.pi / 2 * q), np.sin(np.pi / 2 * (1 - q))
        return self.scale * np.divide(sine, cosine, out=np.full_like(q, np.inf), where=q < 1)

    def _logpdf(self, x: Floats) -> Floats:
        return -2 * np.log(np.hypot(1, x / self.scale)) - math.log(self.scale * math.pi / 2)


@dataclass(frozen=True, repr=False)
class Gamma(Prior):
    """A gamma prior, with mean shape / rate."""

    shape: float
    rate: float

    _key = "gamma"
    _positive = ("shape", "rate")

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, math.inf

    def _quantile(self, q: Floats) -> Floats:
        from scipy import special

        return special.gammaincinv(self.shape, q) / self.rate

    def _logpdf(self, x: Floats) -> Floats:
        from scipy import special

        constant = self.shape * math.log(self.rate) - math.lgamma(self.shape)
        return special.xlogy(self.shape - 1, x) - self.rate * x + constant


@dataclass(frozen=True)
class _Form:
    """One way to write a prior as plain data."""

    make: Callable[..., Prior]
    example: str
    options: tuple[str, ...] = ()


_FORMS = {
    "beta": _Form(Beta, "[2, 1]", ("truncate",)),
    "range": _Form(Beta.from_range, "[0.9, 1]", ("truncate",)),
    "quantiles": _Form(Beta.from_quantiles, "[0.5, 0.7]", ("prob", "truncate")),
    "mode": _Form(Beta.from_mode, "0.9", ("above", "below", "prob", "truncate")),
    "uniform": _Form(Uniform, "[0, 2]"),
    "normal": _Form(Normal, "[0, 3]"),
    "half_normal": _Form(HalfNormal, "1"),
    "half_cauchy": _Form(HalfCauchy, "1"),
    "gamma": _Form(Gamma, "[2, 0.5]"),
}
_PAIR_KEYS = {"beta", "range", "quantiles", "uniform", "normal", "gamma", "truncate"}

# PreliZ sets these attributes whichever of its parameterisations the user chose.
_PRELIZ: dict[str, tuple[Callable[..., Prior], tuple[str, ...]]] = {
    "Beta": (Beta, ("alpha", "beta")),
    "Uniform": (Uniform, ("lower", "upper")),
    "Normal": (Normal, ("mu", "sigma")),
    "HalfNormal": (HalfNormal, ("sigma",)),
    "HalfCauchy": (HalfCauchy, ("beta",)),
    "Gamma": (Gamma, ("alpha", "beta")),
}


def as_prior(value: object, where: str) -> Prior | float:
    """Read a prior, a fixed value, a PreliZ distribution or plain data. Errors start with `where`.

    Whether the result suits its parameter, as a probability for instance, is for the caller to check.

    >>> as_prior({"beta": [2, 1], "truncate": [0.5, 1]}, "sensitivity")
    Beta(2, 1, lower=0.5)
    >>> as_prior(1, "specificity")
    1.0
    """
    if isinstance(value, Prior):
        return value
    try:
        if isinstance(value, Mapping):
            return _from_dict(value)
        if type(value).__module__.partition(".")[0] == "preliz":
            return _from_preliz(value)
        if isinstance(_unwrapped(value), Real):
            return _number(value, "the fixed value")
    except ModelError as error:
        raise ModelError(f"{where}: {error}") from None
    if isinstance(value, type) and issubclass(value, Prior):
        raise ModelError(f"{where}: {value.__name__} is a family of priors. Call it with its parameters.")
    if _is_pair(value):
        raise ModelError(
            f"{where}: {value!r} could be a Beta's shapes, a range or two quantiles. Say which with Beta, "
            "Beta.from_range or Beta.from_quantiles, or in a file with the key beta, range or quantiles."
        )
    raise ModelError(
        f"{where}: {value!r} is not a prior. Give one such as Beta(2, 1), written {{beta = [2, 1]}} "
        "in a file, or a plain number to fix the value."
    )


def is_prior_dict(value: object) -> bool:
    """Whether `value` is one prior as plain data, judged by its keys and the shape of its values.

    This tells it from a mapping of test names, even where a test is named like a family.

    >>> is_prior_dict({"beta": [2, 1]}), is_prior_dict({"beta": 0.9})
    (True, False)
    """
    return isinstance(value, Mapping) and _form_problem(value) is None


def _form_problem(data: Mapping[Any, Any]) -> str | None:
    """Why the keys and shapes of `data` are not those of one prior, or None if they are."""
    families = [key for key in data if key in _FORMS]
    if not families:
        known = {option for form in _FORMS.values() for option in form.options}
        unknown = next((key for key in data if key not in known), "")
        return f"{dict(data)!r} names no family of priors. {suggestion(unknown, _FORMS)}"
    if len(families) > 1:
        return f"a prior has one family, but this names {listing(map(repr, families))}. Keep one of them."
    family, form = families[0], _FORMS[families[0]]
    for key, value in data.items():
        if key != family and key not in form.options:
            remedy = suggestion(key, form.options) if form.options else "Remove it."
            return f"{key!r} is not an option of {family!r}. {remedy}"
        if not (_is_pair(value) if key in _PAIR_KEYS else _is_scalar(value)):
            example = form.example if key == family else "[0.5, 1]" if key == "truncate" else "0.8"
            count = "two numbers" if key in _PAIR_KEYS else "one number"
            return f"{key!r} is {value!r}, but takes {count}, as in {key} = {example}."
    if family == "mode" and not data.keys() & {"above", "below"}:
        return "'mode' needs 'above' or 'below' beside it, as in {mode = 0.9, above = 0.8}."
    return None


def _from_dict(data: Mapping[Any, Any]) -> Prior:
    if problem := _form_problem(data):
        raise ModelError(problem)
    family = next(key for key in data if key in _FORMS)
    arguments = data[family] if family in _PAIR_KEYS else [data[family]]
    options = {key: value for key, value in data.items() if key not in (family, "truncate")}
    prior = _FORMS[family].make(*arguments, **options)
    return prior.truncated(*data["truncate"]) if isinstance(prior, Beta) and "truncate" in data else prior


def _from_preliz(distribution: Any) -> Prior:
    family = type(distribution).__name__
    if family == "Truncated" and type(distribution.dist).__name__ == "Beta":
        shapes = astuple(_from_preliz(distribution.dist))[:2]
        return Beta(*shapes).truncated(max(distribution.lower, 0), min(distribution.upper, 1))
    if family not in _PRELIZ:
        raise ModelError(
            f"PreliZ's {family} is not supported. The choices are {listing(_PRELIZ)}; "
            "only a Beta can be truncated."
        )
    make, names = _PRELIZ[family]
    parameters = [getattr(distribution, name, None) for name in names]
    if any(parameter is None for parameter in parameters):
        raise ModelError(f"this PreliZ {family} has no parameters yet. Give them, or fit it with maxent.")
    return make(*parameters)


def _unwrapped(value: object) -> object:
    return value.item() if isinstance(value, np.ndarray) and value.ndim == 0 else value


def _is_scalar(value: object) -> bool:
    # Text counts, so that a quoted number is refused as such and not mistaken for the name of a test.
    return isinstance(_unwrapped(value), Real | str)


def _is_pair(value: object) -> bool:
    items = value.tolist() if isinstance(value, np.ndarray) else value
    return isinstance(items, list | tuple) and len(items) == 2 and all(map(_is_scalar, items))


def _number(value: object, name: str) -> float:
    value = _unwrapped(value)
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        remedy = "Write it without quotes." if isinstance(value, str) else "Give one such as 0.5."
        raise ModelError(f"{name} is {value!r}, but must be a finite number. {remedy}")
    return float(value)


def _probability(value: object, name: str) -> float:
    number = _number(value, name)
    if not 0 <= number <= 1:
        raise ModelError(f"{name} is {_short(number)}, but must be from 0 to 1. For 95%, write 0.95.")
    return number


def _level(prob: object) -> float:
    number = _number(prob, "prob")
    if not 0 < number < 1:
        raise ModelError(f"prob is {_short(number)}, but must be above 0 and below 1. For 95%, write 0.95.")
    return number


def _check_order(lower: float, upper: float, name: str) -> None:
    if lower >= upper:
        remedy = "Swap them." if lower > upper else "To fix a value, give a plain number instead."
        raise ModelError(
            f"{name} runs from {_short(lower)} to {_short(upper)}, but its lower end must be below its "
            f"upper end. {remedy}"
        )


def _probability_range(lower: object, upper: object, name: str) -> tuple[float, float]:
    ends = _probability(lower, f"the lower end of {name}"), _probability(upper, f"the upper end of {name}")
    _check_order(*ends, name)
    return ends


def _positive_root(increasing: Callable[[float], Any]) -> float:
    """The root of an increasing function of a positive number, or the end of the search nearest to it."""
    from scipy import optimize

    def on_log_scale(log_x: float) -> float:
        return float(increasing(math.exp(log_x)))

    # Widen the bracket by steps: the incomplete beta function is slow and inexact at huge shapes.
    direction = 1 if on_log_scale(0) < 0 else -1
    for step in range(0, 36 * direction, 2 * direction):
        end = step + 2 * direction
        if direction * on_log_scale(end) >= 0:
            return math.exp(optimize.brentq(on_log_scale, step, end, xtol=1e-14))
    return math.exp(end)


def _short(value: float, digits: int = 6) -> str:
    """A number to `digits` significant figures, or to more where it would otherwise pass for 1."""
    while value != 1 and f"{value:.{digits}g}" == "1":
        digits += 1
    return f"{float(f'{value:.{digits}g}')!r}".removesuffix(".0")
