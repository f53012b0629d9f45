import numpy as np
import pytest
import torch
from botorch.models import PairwiseGP
from botorch.models.likelihoods.pairwise import PairwiseProbitLikelihood
from gpytorch.kernels import RBFKernel, ScaleKernel
from scipy.optimize import approx_fprime
from scipy.special import ndtr

from faceserver.preference import sites
from faceserver.preference.hyperparameters import adaptive_prior, evidence, fit_kernel, paper_prior
from faceserver.preference.posterior import Comparisons, Posterior


def typical_kernel(dims):
    return fit_kernel(adaptive_prior(dims), *np.empty((2, 0, dims)))


def comparisons(count, dims, seed=0):
    rng = np.random.default_rng(seed)
    pairs = rng.uniform(-2, 2, (2, count, dims))
    utility = -np.square(pairs - 0.5).sum(2) + 2 * rng.standard_normal((2, count))
    return Comparisons(*np.where((utility[0] > utility[1])[:, None], pairs, pairs[::-1]))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("count", "dims"), [(100, 8), (25, 3)])
def test_matches_botorch_with_equal_hyperparameters(count, dims, monkeypatch):
    monkeypatch.setattr(PairwiseProbitLikelihood, "_zlim", 30)  # by default it cuts its likelihood off at 3 SD
    data, prior = comparisons(count, dims), paper_prior(dims)
    kernel = prior.kernel(np.random.default_rng(1).standard_normal(dims + 2))
    x = np.random.default_rng(2).uniform(-2, 2, (200, dims))
    ours = Posterior(kernel, data, sites.laplace).at(x)

    # BoTorch's likelihood is Φ(Δf/√2), so its utilities are √2 times ours.
    covariance = ScaleKernel(RBFKernel(ard_num_dims=dims)).double()
    covariance.outputscale = torch.tensor(2 * kernel.amplitude**2)
    covariance.base_kernel.lengthscale = torch.tensor(kernel.lengthscales)
    pairs = torch.arange(2 * count).view(2, -1).T
    theirs = PairwiseGP(torch.tensor(data.points), pairs, covar_module=covariance).posterior(torch.tensor(x))
    np.testing.assert_allclose(np.sqrt(2) * ours.mean, theirs.mean.detach().ravel(), atol=1e-3)
    np.testing.assert_allclose(2 * ours.variance, theirs.variance.detach().ravel(), atol=1e-3)


@pytest.mark.parametrize("make_prior", [paper_prior, adaptive_prior])
def test_the_gradient_of_the_evidence_is_right(make_prior):
    data, prior = comparisons(30, 3), make_prior(3)
    u = 0.5 * np.random.default_rng(0).standard_normal(prior.loadings.shape[1])
    numeric = approx_fprime(u, lambda u: evidence(prior.kernel(u), data, np.zeros(30))[0], 1e-4)
    np.testing.assert_allclose(evidence(prior.kernel(u), data, np.zeros(30))[1] @ prior.loadings, numeric, atol=5e-3)


def test_expectation_propagation_agrees_with_importance_sampling():
    data, kernel = comparisons(6, 2), typical_kernel(2)
    mean, covariance = data.prior(kernel, kernel.rbf(data.points, data.points))
    draws = np.random.default_rng(0).multivariate_normal(mean, covariance, 400_000)
    exact = np.average(draws, 0, (sites.LAPSE / 2 + (1 - sites.LAPSE) * ndtr(draws)).prod(1))
    errors = [
        np.abs(mean + covariance @ method(mean, covariance).weights - exact).max()
        for method in (sites.expectation_propagation, sites.laplace)
    ]
    assert errors[0] < 0.08 < errors[1]


def test_drawn_surfaces_have_the_posterior_mean_and_variance():
    posterior = Posterior(typical_kernel(3), comparisons(20, 3), sites.expectation_propagation)
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (5, 3))
    values = np.concatenate([posterior.draw(200, rng).table(x) for _ in range(40)])
    np.testing.assert_allclose(values.mean(0), posterior.at(x).mean, atol=0.07)
    np.testing.assert_allclose(values.var(0), posterior.at(x).variance, rtol=0.1)


def test_the_gradients_of_surfaces_are_right():
    rng = np.random.default_rng(0)
    draw = Posterior(typical_kernel(3), comparisons(20, 3), sites.laplace).draw(1, rng)
    x = rng.uniform(-2, 2, 3)
    np.testing.assert_allclose(draw(x[None])[1][0], approx_fprime(x, lambda x: draw(x[None])[0][0], 1e-3), atol=0.01)
