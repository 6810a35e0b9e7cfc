import doctest
import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from pymc_dx import constraints as c
from pymc_dx.errors import ModelError

# Wang et al. (2017), section 4.1 and the true values of Table 2.
SENSITIVITY = [0.6, 0.7, 0.8]
TABLE_2_ROWS = ["111", "011", "001", "000", "100", "101", "110", "010"]
SECOND_SETTING = [0.25, -0.12, 0.01, 0.16, -0.03, -0.14, -0.08, -0.05]
THIRD_SETTING = [0.14, -0.01, 0.01, 0.05, 0.08, -0.14, -0.08, -0.05]


@st.composite
def joints(draw):
    k = draw(st.integers(2, 5))
    return np.random.default_rng(draw(st.integers(0, 10**6))).dirichlet(np.full(2**k, 0.7))


def results_of(joint):
    return list(itertools.product([1, 0], repeat=int(math.log2(len(joint)))))


@pytest.mark.parametrize("k", [1, 2, 5, 10])
def test_pattern_order(k):
    expected = sorted(itertools.product([0, 1], repeat=k), reverse=True)
    assert_array_equal(c.patterns(k), np.array(expected, dtype=np.int8), strict=True)
    assert c.pattern_names(k) == ["".join(map(str, row)) for row in expected]


@pytest.mark.parametrize(
    ("values", "covariances", "relative", "counts"),
    [
        ([0] * 8, [0, 0, 0], [0, 0, 0], [134, 34, 58, 20, 90, 28, 44, 592]),
        (SECOND_SETTING, [0.17, 0.11, 0.13], [0.94, 0.92, 0.93], [234, 2, 2, 8, 42, 8, 48, 656]),
        (THIRD_SETTING, [0.06, 0, 0.13], [0.33, 0, 0.93], [190, 2, 2, 52, 86, 8, 48, 612]),
    ],
)
def test_the_three_settings_of_the_paper(values, covariances, relative, counts):
    true = dict(zip(TABLE_2_ROWS, values, strict=True))
    phi = c.complete({name: true[name] for name in TABLE_2_ROWS[:4]})
    assert_allclose(phi, [true[name] for name in c.pattern_names(3)], atol=1e-15)
    assert c.is_feasible(SENSITIVITY, phi)
    assert c.check_feasible(SENSITIVITY, phi) is None
    assert_allclose(c.covariances(phi), covariances, atol=1e-15)
    assert_allclose(c.relative_dependence(SENSITIVITY, phi), relative, atol=0.005)
    expected = 400 * c.joint_from_phi(SENSITIVITY, phi) + 600 * c.independent([0.01] * 3)
    assert_array_equal(expected.round(), counts)


@given(joints())
def test_tables_agree_with_brute_force(joint):
    results = results_of(joint)
    positive = np.average(results, axis=0, weights=joint)
    each = [[p if t else 1 - p for p, t in zip(positive, row, strict=True)] for row in results]
    product = np.array([math.prod(row) for row in each])
    assert_allclose(c.margins(joint), positive)
    assert_allclose(c.independent(positive), product)
    assert_allclose(c.phi_from_joint(joint), joint - product, atol=1e-14)
    assert_allclose(c.joint_from_phi(positive, joint - product), joint, atol=1e-14)
    assert_allclose(c.bounds(positive), [-product, np.min(each, axis=1) - product], atol=1e-14)


@given(joints())
def test_pairwise_measures_agree_with_numpy(joint):
    matrix = np.cov(results_of(joint), rowvar=False, aweights=joint, ddof=0)
    positive, phi = c.margins(joint), c.phi_from_joint(joint)
    measures = c.covariances(phi), c.correlations(positive, phi), c.relative_dependence(positive, phi)
    for (i, j), *found in zip(c.pairs(len(positive)), *measures, strict=True):
        a, b, covariance = positive[i], positive[j], matrix[i, j]
        bound = min(a, b) - a * b if covariance > 0 else a * b - max(0, a + b - 1)
        expected = [covariance, covariance / math.sqrt(matrix[i, i] * matrix[j, j]), covariance / bound]
        assert_allclose(found, expected, atol=1e-12)


@given(joints(), st.data())
def test_marginalise_agrees_with_brute_force(joint, data):
    results = results_of(joint)
    keep = data.draw(st.lists(st.integers(0, len(results[0]) - 1), min_size=1, unique=True))
    sums = dict.fromkeys(itertools.product([1, 0], repeat=len(keep)), 0.0)
    for row, probability in zip(results, joint, strict=True):
        sums[tuple(row[i] for i in keep)] += probability
    expected = list(sums.values())
    assert_allclose(c.marginalise(joint, keep), expected)
    assert_allclose(c.marginalise(c.phi_from_joint(joint), keep), c.phi_from_joint(expected), atol=1e-14)


@given(joints(), st.floats(-3, 3))
def test_feasible_means_that_no_probability_is_negative(joint, stretch):
    positive, phi = c.margins(joint), stretch * c.phi_from_joint(joint)
    assert c.is_feasible(positive, phi) == (c.joint_from_phi(positive, phi).min() >= -1e-9)


@pytest.mark.parametrize("k", range(2, 11))
def test_the_default_free_patterns_determine_the_rest(k):
    phi = c.phi_from_joint(np.random.default_rng(k).dirichlet(np.ones(2**k), size=3))
    by_name = dict(zip(c.pattern_names(k), phi.T, strict=True))
    assert_allclose(c.complete({name: by_name[name] for name in c.free_patterns(k)}), phi, atol=1e-13)


def test_12_of_the_70_choices_for_three_tests_are_singular():
    true = dict(zip(TABLE_2_ROWS, SECOND_SETTING, strict=True))
    singular = 0
    for choice in itertools.combinations(true, 4):
        free = {name: true[name] for name in choice}
        # The four other patterns are corners of a cube, and fail when they lie in one plane.
        corner, *others = (np.array(list(name), dtype=int) for name in true if name not in free)
        if np.cross(others[0] - corner, others[1] - corner) @ (others[2] - corner):
            assert_allclose(c.complete(free), [true[name] for name in c.pattern_names(3)], atol=1e-14)
        else:
            singular += 1
            with pytest.raises(ModelError, match=r"singular.*'111', '110', '101' and '011'"):
                c.complete(free)
    assert singular == 12


def test_leading_axes_are_draws():
    joint = np.random.default_rng(1).dirichlet(np.ones(16), size=(2, 3))
    positive, phi = c.margins(joint), c.phi_from_joint(joint)
    for function, arguments in [
        (c.margins, [joint]),
        (c.phi_from_joint, [joint]),
        (c.independent, [positive]),
        (c.covariances, [phi]),
        (lambda values: c.bounds(values)[1], [positive]),
        (lambda values: c.marginalise(values, [3, 1]), [phi]),
        (c.joint_from_phi, [positive, phi]),
        (c.is_feasible, [positive, 1.2 * phi]),
        (c.correlations, [positive, phi]),
        (c.relative_dependence, [positive, phi]),
    ]:
        one_by_one = [[function(*(a[i, j] for a in arguments)) for j in range(3)] for i in range(2)]
        assert_allclose(function(*arguments), one_by_one, atol=1e-14, strict=True)
    assert c.is_feasible(positive, np.zeros(16)).shape == (2, 3)
    assert c.relative_dependence(positive, np.zeros(16)).shape == (2, 3, 6)


def test_one_test_has_no_pairs():
    assert c.free_patterns(1) == c.pairs(1) == []
    assert c.relative_dependence([0.3], [0, 0]).shape == (0,)


@pytest.mark.parametrize("constant", [slice(0, 4), slice(4, 8)])
@pytest.mark.parametrize("measure", [c.relative_dependence, c.correlations])
def test_a_test_that_never_varies_has_no_dependence(measure, constant):
    joint = np.zeros((200, 8))
    joint[:, constant] = np.random.default_rng(2).dirichlet(np.ones(4), size=200)
    found = measure(c.margins(joint), c.phi_from_joint(joint))
    assert_array_equal(found[:, :2], 0)
    assert found[:, 2].all()


def test_relative_dependence_is_one_at_a_bound_and_more_beyond_it():
    phi = c.complete({"11": [-0.12, 0.18, 0.36, np.nan]})
    found = c.relative_dependence([0.6, 0.7], phi)[:, 0]
    assert_allclose(found, [-1, 1, 2, np.nan])
    assert abs(found[:2]).max() <= 1


@pytest.mark.parametrize("first", [0.0, 1e-12, 0.3, 0.5, 1 - 1e-12, 1.0])
def test_covariance_bounds_keep_their_digits_near_0_and_1(first):
    for second in (0.0, 1e-9, 0.5, 0.7, 1 - 1e-9, 1.0):
        a, b = Fraction(first), Fraction(second)
        exact = [float(max(0, a + b - 1) - a * b), float(min(a, b) - a * b)]
        assert_allclose(c.covariance_bounds(first, second), exact, rtol=1e-14)


def test_covariance_bounds_work_on_tensors():
    import pytensor
    import pytensor.tensor as pt

    first, second = pt.dvectors("first", "second")
    lower, upper = c.covariance_bounds(first, second)
    outputs = [lower, upper, pytensor.grad((lower + upper).sum(), first)]
    function = pytensor.function([first, second], outputs, mode=pytensor.compile.Mode("py", None))
    lower, upper, gradient = function([0.6, 0.5, 1, 1], [0.7, 0.5, 1, 0])
    assert_allclose(lower, [-0.12, -0.25, 0, 0])
    assert_allclose(upper, [0.18, 0.25, 0, 0])
    assert gradient[0] == pytest.approx(0.6)
    assert np.isfinite(gradient).all()


@pytest.mark.parametrize(
    ("phi", "message"),
    [
        ([0.01, 0, 0, 0], r"add up to 0.01, .*equation 5"),
        ([0.01, -0.01, 0, 0], r"patterns 11 and 01, .*position 1 is positive, add up to 0.01, .*equation 4"),
        ([0.2, -0.2, -0.2, 0.2], r"phi\[11\] is 0.2, above its upper bound of 0.18 .*0.6 and 0.7"),
        ([-0.5, 0.5, 0.5, -0.5], r"phi\[11\] is -0.5, below its lower bound of -0.42"),
        ([0, np.nan, 0, 0], r"phi\[10\] is nan"),
        ([np.inf, -np.inf, 0, 0], r"phi\[11\] is inf"),
    ],
)
def test_a_violation_is_named(phi, message):
    assert c.is_feasible([0.6, 0.7], [[0] * 4, phi]).tolist() == [True, False]
    with pytest.raises(ModelError, match=message):
        c.check_feasible([0.6, 0.7], phi)
    with pytest.raises(ModelError, match=rf"^at index \[1\], .*{message}"):
        c.check_feasible([0.6, 0.7], [[0] * 4, phi])


def test_tolerance():
    phi = c.complete({"11": 0.1801})
    assert not c.is_feasible([0.6, 0.7], phi)
    assert c.is_feasible([0.6, 0.7], phi, tolerance=1e-3)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: c.patterns(0), "k is 0"),
        (lambda: c.pairs(2.5), "k is 2.5"),
        (lambda: c.independent(0.5), "one probability a test"),
        (lambda: c.independent([60, 70]), "write 0.95"),
        (lambda: c.independent(["high", "low"]), "must be numbers"),
        (lambda: c.margins([0.2, 0.3, 0.5]), "one value a pattern"),
        (lambda: c.phi_from_joint([38, 2, 87, 35]), "adds up to 162"),
        (lambda: c.phi_from_joint([0.6, 0.5, -0.1, 0]), "holds -0.1"),
        (lambda: c.joint_from_phi(SENSITIVITY, [0] * 4), "need 8 phi"),
        (lambda: c.correlations(np.ones((3, 2)), np.zeros((5, 4))), "same draws"),
        (lambda: c.is_feasible([0.5, 0.5], [0] * 4, tolerance=-1), "tolerance is -1"),
        (lambda: c.check_feasible([0.5, np.nan], [0] * 4), r"positive\[1\] is nan"),
        (lambda: c.complete({}), "by pattern name"),
        (lambda: c.complete({11: 0.1}), "in quotes"),
        (lambda: c.complete({"+-": 0.1}), "not a pattern"),
        (lambda: c.complete({"11": 0, "110": 0}), "differ in length"),
        (lambda: c.complete({"111": 0}), "4 free phi, but 1 .*'111', '110', '101' and '011'"),
        (lambda: c.complete({"111": [0, 0], "110": [0, 0, 0], "101": 0, "011": 0}), "same draws"),
        *[
            (lambda keep=keep: c.marginalise([0] * 4, keep), "different positions from 0 to 1")
            for keep in ([], [2], [-1], [0, 0], [True, False], ["pcr"], 1)
        ],
    ],
)
def test_mistakes_are_refused(attempt, message):
    with pytest.raises(ModelError, match=message):
        attempt()


def test_docstring_examples():
    result = doctest.testmod(c)
    assert result.attempted
    assert not result.failed
