"""Where the compiled optimiser ends, and the standard errors that it gives there."""

import numpy as np
import pytest
from fits import fit_one
from numpy.testing import assert_allclose
from oracles import coefficients_of, random_coefficients, random_order, reference, simulate, statsmodels_fit, with_gaps

SAME_SUMMIT = 0.01  # in log-likelihood: optimisers stop at slightly different places on a flat top

WELL_DETERMINED = [
    ((2, 0, 0, 0, 0, 0, 1), [0.5, -0.3]),
    ((0, 0, 2, 0, 0, 0, 1), [0.6, 0.3]),
    ((1, 1, 1, 0, 0, 0, 1), [0.7, 0.4]),
    ((0, 2, 1, 0, 0, 0, 1), [-0.6]),
    ((0, 1, 1, 0, 1, 1, 12), [-0.4, -0.6]),
    ((1, 0, 1, 1, 1, 1, 4), [-0.5, -0.4, 0.5, 0.3]),
    ((6, 0, 1, 1, 0, 1, 7), [0.3, -0.2, 0.1, 0.2, -0.1, 0.3, 0.5, 0.5, 0.3]),
]


def random_case(seed, **limits):
    rng = np.random.default_rng(seed)
    order = random_order(rng, **limits)
    coefficients = random_coefficients(rng, order, 0.9)
    y = simulate(rng, order, coefficients, 150)
    return with_gaps(y, rng.random(y.size) < (0.1 if seed % 4 == 0 else 0.0)), order, coefficients


def test_the_optimum_is_nearly_always_as_likely_as_the_truth():
    """The global maximum always is. ARMA likelihoods have several summits, so no local search can promise it."""
    shortfalls = []
    for seed in range(400):
        y, order, truth = random_case(seed, lags=4)
        shortfalls.append(reference(y, order, truth).loglik - fit_one(y, order).loglik[0])
    assert np.mean(np.array(shortfalls) > SAME_SUMMIT) <= 0.015


def test_the_optimum_is_nearly_always_as_high_as_statsmodels():
    leads = []
    for seed in range(60):
        y, order, _ = random_case(seed, lags=2, differences=1)
        leads.append(fit_one(y, order).loglik[0] - reference(y, order, statsmodels_fit(y, order).params[:-1]).loglik)
    assert np.mean(np.array(leads) < -SAME_SUMMIT) <= 0.05


@pytest.mark.parametrize("share_missing", [0.0, 0.1])
@pytest.mark.parametrize(("order", "truth"), WELL_DETERMINED)
def test_coefficients_and_standard_errors_match_statsmodels(order, truth, share_missing):
    rng = np.random.default_rng(5)
    y = with_gaps(simulate(rng, order, truth, 300), rng.random(300) < share_missing)
    member, expected = fit_one(y, order), statsmodels_fit(y, order, cov_type="approx")
    errors = expected.bse[:-1]
    # statsmodels stops within a few hundredths of a standard error of the summit.
    assert_allclose((coefficients_of(member) - expected.params[:-1]) / errors, 0, atol=0.05)
    # Both Hessians are finite differences, taken at those slightly different points.
    assert_allclose(member.coefficient_errors[0], errors, rtol=0.02)


@pytest.mark.parametrize(("order", "truth"), WELL_DETERMINED)
def test_simulated_coefficients_are_recovered(order, truth):
    member = fit_one(3.0 * simulate(np.random.default_rng(6), order, truth, 20_000), order)
    errors = member.coefficient_errors[0]
    assert (errors < 0.05).all()
    assert (np.abs(coefficients_of(member) - truth) < 4 * errors).all()  # by chance, once in 16,000
    assert_allclose(member.sigma, 3.0, rtol=4 / np.sqrt(2 * 20_000))  # four of its standard errors, too


@pytest.mark.parametrize("precise", [True, False])
def test_standard_errors_match_the_scatter_of_the_estimates(precise):
    rng, order, truth = np.random.default_rng(7), (1, 1, 1, 0, 0, 0, 1), [0.6, 0.3]
    scores = []
    for _ in range(400):
        member = fit_one(simulate(rng, order, truth, 400) + 0.5 * np.arange(400), order, True, precise=precise)
        estimates = np.r_[member.coefficients[0], member.constant]
        scores.append((estimates - [*truth, 0.5]) / np.r_[member.coefficient_errors[0], member.constant_error])
    assert_allclose(np.std(scores, axis=0), 1, atol=4 / np.sqrt(2 * 400))  # four standard errors of a deviation
