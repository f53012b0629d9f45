"""BoTorch's PairwiseGP with EUBO, with its default priors and normalised inputs."""

import contextlib
import warnings

import numpy as np
import torch
from botorch.acquisition.preference import AnalyticExpectedUtilityOfBestOption
from botorch.exceptions import ModelFittingError
from botorch.fit import fit_gpytorch_mll
from botorch.models import PairwiseGP, PairwiseLaplaceMarginalLogLikelihood
from botorch.models.transforms import Normalize
from botorch.optim import optimize_acqf

warnings.filterwarnings("ignore")


def box(dims, bounds=(-2, 2)):
    return torch.tensor(np.array([np.broadcast_to(side, dims) for side in bounds], float))


def fit(pairs, bounds=(-2, 2)):
    """`pairs` is (m, 2, dims), winners first."""
    count, _, dims = np.shape(pairs)
    points, transform = torch.tensor(np.reshape(pairs, (-1, dims))), Normalize(dims, bounds=box(dims, bounds))
    model = PairwiseGP(points, torch.arange(2 * count).view(-1, 2), input_transform=transform)
    with contextlib.suppress(ModelFittingError):
        fit_gpytorch_mll(PairwiseLaplaceMarginalLogLikelihood(model.likelihood, model))
    return model.eval()


def step(pairs):
    """Refits, and chooses the next pair."""
    acquisition = AnalyticExpectedUtilityOfBestOption(fit(pairs))
    return optimize_acqf(acquisition, box(np.shape(pairs)[2]), q=2, num_restarts=3, raw_samples=512)[0].numpy()


@torch.no_grad()
def probability(model, a, b):
    posterior = model.posterior(torch.tensor(np.stack([a, b], 1)))
    mean, covariance = posterior.mean[..., 0], posterior.covariance_matrix
    variance = covariance[:, 0, 0] + covariance[:, 1, 1] - 2 * covariance[:, 0, 1]
    return torch.special.ndtr((mean[:, 0] - mean[:, 1]) / (2 + variance).sqrt()).numpy()
