import dataclasses
import doctest
import json
import math
import pickle
import subprocess
import sys
import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, stats

from pymc_dx import priors
from pymc_dx.errors import ModelError
from pymc_dx.priors import Beta, Gamma, HalfCauchy, HalfNormal, Normal, Uniform, as_prior, is_prior_dict

ORACLES = {
    Beta(1, 1): stats.uniform(),
    Beta(9.2, 13.8): stats.beta(9.2, 13.8),
    Beta(238.178, 0.457): stats.beta(238.178, 0.457),
    Uniform(-1, 2): stats.uniform(-1, 3),
    Normal(1, 3): stats.norm(1, 3),
    HalfNormal(0.75): stats.halfnorm(scale=0.75),
    HalfCauchy(2.5): stats.halfcauchy(scale=2.5),
    Gamma(2, 0.5): stats.gamma(2, scale=2),
    Gamma(0.5, 3): stats.gamma(0.5, scale=1 / 3),
}
TRUNCATED = [Beta(2, 1, 0.5), Beta(3, 7, 0.1, 0.6), Beta(20, 200, lower=0.6), Beta(238.178, 0.457, upper=0.5)]


def preliz(family, **attributes):
    """An object with the class name, module and attributes of a PreliZ distribution."""
    return type(family, (), {"__module__": f"preliz.distributions.{family.lower()}", **attributes})()


@pytest.mark.parametrize("prior", ORACLES, ids=repr)
def test_agrees_with_scipy(prior):
    oracle = ORACLES[prior]
    q = np.array([[0, 1e-6, 0.025], [0.5, 0.975, 1]])
    x = np.array([-2, 0, 0.01, 0.5, 0.99, 1, 1.5, 40])
    assert prior.support == oracle.support()
    assert_allclose(prior.quantile(q), oracle.ppf(q), rtol=1e-9)
    assert_allclose(prior.logpdf(x), oracle.logpdf(x), rtol=1e-9, atol=1e-12)
    assert prior.median == pytest.approx(oracle.median())
    assert prior.interval() == pytest.approx(oracle.interval(0.95))
    assert prior.interval(0.5) == pytest.approx(oracle.interval(0.5))


@pytest.mark.parametrize("prior", [*ORACLES, *TRUNCATED], ids=repr)
def test_is_a_value(prior):
    copy = pickle.loads(pickle.dumps(prior))
    assert copy == prior
    assert hash(copy) == hash(prior)
    assert eval(repr(prior), vars(priors)) == prior
    assert is_prior_dict(prior.to_dict())
    assert as_prior(json.loads(json.dumps(prior.to_dict())), "x") == prior
    assert {type(v) for v in (*dataclasses.astuple(prior), prior.median, prior.logpdf(0.5))} == {float}
    assert (prior.quantile(0), prior.quantile(1)) == prior.support
    assert_allclose(prior.logpdf([-np.inf, np.inf, np.nan]), [-np.inf, -np.inf, np.nan])
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(prior, dataclasses.fields(prior)[0].name, 2.0)


def test_families_with_equal_numbers_differ():
    assert HalfNormal(1) != HalfCauchy(1)


@pytest.mark.parametrize("prior", TRUNCATED, ids=repr)
def test_truncation_agrees_with_quadrature(prior):
    oracle = stats.beta(prior.alpha, prior.beta)
    x = np.linspace(*prior.support, 20_001)
    mass = integrate.simpson(oracle.pdf(x), x=x)
    for q in (0.025, 0.5, 0.975):
        x = np.linspace(prior.lower, prior.quantile(q), 20_001)
        assert integrate.simpson(oracle.pdf(x), x=x) / mass == pytest.approx(q, rel=1e-6)
        assert prior.logpdf(x[-1]) == pytest.approx(oracle.logpdf(x[-1]) - math.log(mass), abs=1e-6)
    assert prior.logpdf([prior.lower - 0.01, prior.upper + 0.01]).tolist() == [-np.inf, -np.inf]


@given(st.floats(1, 300), st.floats(0.001, 0.999))
def test_far_tails_agree_with_closed_forms(shape, q):
    assert Beta(shape, 1, upper=0.5).quantile(q) == pytest.approx(0.5 * q ** (1 / shape), rel=1e-10)
    assert Beta(1, shape, lower=0.5).quantile(q) == pytest.approx(1 - 0.5 * (1 - q) ** (1 / shape), rel=1e-10)


def test_truncating_twice_keeps_both_limits():
    assert Beta(2, 3).truncated(lower=0.2).truncated(upper=0.7) == Beta(2, 3, 0.2, 0.7)


@pytest.mark.parametrize(
    ("ends", "shapes"), [((0.2, 0.6), (9.2, 13.8)), ((0.9, 1), (71.25, 3.75)), ((0, 1), (1, 1))]
)
def test_from_range_gives_the_hsroc_priors(ends, shapes):
    assert Beta.from_range(*ends) == Beta(*shapes)


@given(st.floats(0, 0.49), st.floats(0.001, 0.5))
def test_from_range_matches_moments(lower, width):
    prior = Beta.from_range(lower, lower + width)
    expected = (lower + width / 2, (width / 4) ** 2)
    assert stats.beta.stats(prior.alpha, prior.beta) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("ends", "shapes", "decimals"),
    [
        ((0.5, 0.7), (54.53, 36.03), 2),
        ((0.98, 0.999999), (113.249, 0.419), 3),
        ((0.99, 0.999999), (238.178, 0.457), 3),
    ],
)
def test_from_quantiles_gives_the_priors_of_wang_2017(ends, shapes, decimals):
    prior = Beta.from_quantiles(*ends)
    assert (round(prior.alpha, decimals), round(prior.beta, decimals)) == shapes


@given(st.floats(-12, 8), st.floats(0.01, 8), st.floats(0.2, 0.999))
def test_from_quantiles_has_equal_tails(logit, width, prob):
    ends = stats.logistic.cdf([logit, logit + width])
    prior = Beta.from_quantiles(*ends, prob=prob)
    assert_allclose(stats.beta.cdf(ends, prior.alpha, prior.beta), [(1 - prob) / 2, (1 + prob) / 2], 1e-6)


@given(st.floats(0.2, 1), st.floats(0.6, 0.99), st.floats(0.9, 0.999))
def test_from_mode_meets_the_request_on_either_side(mode, share, prob):
    limit = mode * share
    prior = Beta.from_mode(mode, above=limit, prob=prob)
    assert (prior.alpha - 1) / (prior.alpha + prior.beta - 2) == pytest.approx(mode)
    assert stats.beta.sf(limit, prior.alpha, prior.beta) == pytest.approx(prob)
    mirror = Beta.from_mode(1 - mode, below=1 - limit, prob=prob)
    assert (mirror.beta, mirror.alpha) == pytest.approx((prior.alpha, prior.beta))


def test_modes_at_the_ends_have_closed_forms():
    shape = pytest.approx(math.log(0.05) / math.log(0.9))
    assert Beta.from_mode(1, above=0.9).to_dict() == {"beta": [shape, 1]}
    assert Beta.from_mode(0, below=0.1).to_dict() == {"beta": [1, shape]}


def test_from_mode_takes_the_narrower_of_two_solutions():
    # A nearly flat Beta is also 94% sure to be above 0.05.
    prior = Beta.from_mode(0.1, above=0.05, prob=0.94)
    assert stats.beta.sf(0.05, prior.alpha, prior.beta) == pytest.approx(0.94)
    assert prior.alpha + prior.beta > 20


def test_printing_tells_close_numbers_apart():
    assert str(Normal(0, 3)) == "Normal(0, 3): median 0, 95% interval -5.88 to 5.88"
    assert str(Normal(100, 0.01)).endswith("median 100, 95% interval 99.98 to 100.02")
    assert str(Beta(238.178, 0.457)).endswith("median 0.999, 95% interval 0.99 to 0.999999")
    assert repr(Beta(2, 1, upper=0.9999999)) == "Beta(2, 1, upper=0.9999999)"


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Beta(0, 1), "Beta's alpha is 0, but must be greater than 0"),
        (lambda: Beta(True, 1), "alpha is True"),
        (lambda: Beta(1, np.True_), "beta is np.True_"),
        (lambda: Beta("2", 1), "without quotes"),
        (lambda: Beta(1, math.nan), "beta is nan"),
        (lambda: Beta(1, 1, 0.7, 0.2), "Swap them"),
        (lambda: Beta(1, 1, upper=95), "write 0.95"),
        (lambda: Beta(5000, 1, upper=0.1), "next to no probability"),
        (lambda: Beta(1, 1, lower=0.6).truncated(upper=0.5), "no probability between 0 and 0.5"),
        (lambda: Uniform(1, 1), "plain number"),
        (lambda: Uniform(0, math.inf), "finite"),
        (lambda: Normal(0, -1), "sigma is -1"),
        (lambda: HalfNormal(0), "sigma is 0"),
        (lambda: HalfCauchy(0), "scale is 0"),
        (lambda: Gamma(1, 0), "rate is 0"),
        (lambda: Normal().quantile([0.5, 95]), "q is 95"),
        (lambda: Normal().interval(1), "prob is 1"),
        (lambda: Beta.from_range(90, 100), "write 0.95"),
        (lambda: Beta.from_quantiles(0.9, 1), "exactly 0 or 1"),
        (lambda: Beta.from_quantiles(0.5, 0.7, prob=95), "prob is 95"),
        (lambda: Beta.from_quantiles(1e-30, 2e-30), "found no Beta"),
        (lambda: Beta.from_mode(0.9), "exactly one of above and below"),
        (lambda: Beta.from_mode(0.9, above=0.8, below=0.95), "exactly one of above and below"),
        (lambda: Beta.from_mode(0.8, above=0.9), "use below instead"),
        (lambda: Beta.from_mode(1, below=1), "strictly between"),
        (lambda: Beta.from_mode(0.9, above=0.01), "every Beta with that mode is surer"),
        (lambda: Beta.from_mode(0.5, above=0.5 - 1e-9), "all but a point"),
    ],
)
def test_impossible_requests_are_refused(attempt, message):
    with pytest.raises(ModelError, match=message):
        attempt()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{beta = [238.178, 0.457]}", Beta(238.178, 0.457)),
        ("{truncate = [0.5, 1], beta = [2, 1]}", Beta(2, 1, lower=0.5)),
        ("{range = [0.9, 1], truncate = [0.9, 1]}", Beta(71.25, 3.75, lower=0.9)),
        ("{quantiles = [0.5, 0.7]}", Beta.from_quantiles(0.5, 0.7)),
        ("{quantiles = [0.5, 0.7], prob = 0.9}", Beta.from_quantiles(0.5, 0.7, 0.9)),
        ("{mode = 0.9, above = 0.8}", Beta.from_mode(0.9, above=0.8)),
        ("{mode = 0, below = 0.2, prob = 0.9}", Beta.from_mode(0, below=0.2, prob=0.9)),
        ("{uniform = [0, 2]}", Uniform(0, 2)),
        ("{normal = [0, 3]}", Normal(0, 3)),
        ("{half_normal = 1}", HalfNormal()),
        ("{half_cauchy = 1}", HalfCauchy()),
        ("{gamma = [2, 0.5]}", Gamma(2, 0.5)),
    ],
)
def test_toml_forms(text, expected):
    data = tomllib.loads(f"prior = {text}")["prior"]
    assert is_prior_dict(data)
    assert as_prior(data, "x") == expected
    assert as_prior(expected.to_dict(), "x") == expected


@pytest.mark.parametrize("number", [1, 1.0, np.int64(1), np.float32(1), np.array(1.0)])
def test_a_number_is_a_fixed_value(number):
    assert repr(as_prior(number, "x")) == "1.0"


@pytest.mark.parametrize(
    "value",
    [
        {},
        0.9,
        {"culture": 1.0},
        {"beta": 0.9},
        {"mode": 0.9},
        {"beta": Beta(2, 1)},
        {"gamma": {"beta": [2, 1]}},
        {"half_normal": 1, "pcr": 0.9},
    ],
)
def test_mappings_of_tests_are_not_priors(value):
    assert not is_prior_dict(value)


@pytest.mark.parametrize(
    ("distribution", "expected"),
    [
        (preliz("Beta", alpha=np.float64(2), beta=np.array(3.0)), Beta(2, 3)),
        (preliz("Uniform", lower=0, upper=2), Uniform(0, 2)),
        (preliz("Normal", mu=1, sigma=2), Normal(1, 2)),
        (preliz("HalfNormal", sigma=2), HalfNormal(2)),
        (preliz("HalfCauchy", beta=2), HalfCauchy(2)),
        (preliz("Gamma", alpha=2, beta=0.5), Gamma(2, 0.5)),
        (preliz("Truncated", dist=preliz("Beta", alpha=2, beta=1), lower=0.5, upper=np.inf), Beta(2, 1, 0.5)),
    ],
)
def test_preliz_distributions(distribution, expected):
    assert as_prior(distribution, "x") == expected


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (True, "is True"),
        (math.nan, "is nan"),
        ("0.9", "not a prior"),
        (None, "not a prior"),
        (stats.beta(2, 1), "not a prior"),
        (Beta, "Call it"),
        ((0.9, 1), "Say which"),
        ({}, "The choices are 'beta'"),
        ({"quantile": [0.5, 0.7]}, "Did you mean 'quantiles'"),
        ({"beta": [2, 1], "range": [0, 1]}, "one family"),
        ({"beta": [2, 1], "truncated": [0, 1]}, "Did you mean 'truncate'"),
        ({"normal": [0, 1], "truncate": [0, 1]}, "not an option of 'normal'"),
        ({"range": [0.5, 1], "prob": 0.9}, "not an option of 'range'"),
        ({"beta": [2, 1, 0.5]}, "two numbers"),
        ({"beta": ["2", 1]}, "without quotes"),
        ({"half_normal": [1]}, "one number"),
        ({"mode": 0.9}, "needs 'above' or 'below'"),
        ({"gamma": [2, -1]}, "rate is -1"),
        (preliz("Beta", alpha=None, beta=None), "no parameters yet"),
        (preliz("LogNormal", mu=0, sigma=1), "LogNormal is not supported"),
    ],
)
def test_as_prior_names_the_place_and_the_mistake(value, message):
    with pytest.raises(ModelError, match=f"^sensitivity of pcr: .*{message}"):
        as_prior(value, "sensitivity of pcr")


def test_priors_and_constraints_import_no_heavy_library():
    code = (
        "import sys, pymc_dx.constraints, pymc_dx.priors as p; p.as_prior({'range': [0.9, 1]}, 'x');"
        "print(sorted({'scipy', 'pymc', 'pytensor', 'preliz'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_docstring_examples():
    result = doctest.testmod(priors)
    assert result.attempted
    assert not result.failed
