"""Fitting the kernel's hyperparameters with GPyTorch. The only module of the GP that imports torch."""

import warnings

import gpytorch
import numpy as np
import torch
from gpytorch.constraints import Positive
from linear_operator import to_linear_operator
from scipy.optimize import minimize

from rl_control.core.arrays import Array

# For log length scales, log variances and the log noise variance: the prior's spread, and the hard range about its
# centre. The floor on noise, with targets scaled to 1, keeps the kernel matrix factorisable whatever the data.
_SPREADS = 1.0, 2.5, 3.0
_RANGES = (-3.0, 4.0), (-9.0, 4.0), (-4.0, 7.0)
_TYPICAL_NOISE = 1e-3


class VelocityGp(gpytorch.models.ExactGP):
    """Independent zero-mean GPs, one per joint. Inputs are the smooth terms, then the products."""

    def __init__(self, smooth: Array, products: Array, targets: Array) -> None:
        batch = torch.Size([targets.shape[1]])
        self.sizes = [smooth.shape[1], products.shape[1], 1]

        def logarithmic() -> Positive:
            return Positive(transform=torch.exp, inv_transform=torch.log)

        likelihood = gpytorch.likelihoods.GaussianLikelihood(batch_shape=batch, noise_constraint=logarithmic())
        super().__init__(torch.tensor(np.hstack([smooth, products])), torch.tensor(targets.T.copy()), likelihood)
        self.smooth = gpytorch.kernels.RBFKernel(
            ard_num_dims=self.sizes[0], batch_shape=batch, lengthscale_constraint=logarithmic()
        )
        self.linear = gpytorch.kernels.LinearKernel(
            ard_num_dims=self.sizes[1], batch_shape=batch, variance_constraint=logarithmic()
        )
        self.double()

    def forward(self, inputs: torch.Tensor) -> gpytorch.distributions.MultivariateNormal:
        smooth, products = inputs.split(self.sizes[:2], dim=-1)
        covariance = self.smooth(smooth).to_dense() * self.linear(products).to_dense()
        zero = covariance.new_zeros(covariance.shape[:-1])
        return gpytorch.distributions.MultivariateNormal(zero, to_linear_operator(covariance))

    @property
    def logarithms(self) -> list[torch.Tensor]:
        return [self.smooth.raw_lengthscale, self.linear.raw_variance, self.likelihood.raw_noise]

    def assign(self, values: Array) -> None:
        """Set the hyperparameters from their logarithms, (joints, lengths + variances + 1)."""
        for parameter, part in zip(self.logarithms, torch.tensor(values).split(self.sizes, dim=1), strict=True):
            parameter.data = part.reshape(parameter.shape)

    def surprise(self) -> torch.Tensor:
        """The negative log marginal likelihood of all joints."""
        with gpytorch.settings.fast_computations(False, False, False), warnings.catch_warnings():
            warnings.simplefilter("ignore", gpytorch.utils.warnings.NumericalWarning)
            marginal = self.likelihood(self(*self.train_inputs))
            surprise: torch.Tensor = -marginal.log_prob(self.train_targets).sum()
        return surprise

    def surprise_under(self, logarithms: Array) -> float:
        self.assign(logarithms)
        with torch.no_grad():
            return self.surprise().item()


def most_probable(gp: VelocityGp, lengths: Array, variances: Array, iterations: int) -> tuple[Array, float]:
    """The logarithms that maximise the posterior under log-normal priors about the typical values; and its cost."""
    joints = len(gp.train_targets)
    centre = np.tile(np.log([*lengths, *variances, _TYPICAL_NOISE]), joints)
    spread = np.tile(np.repeat(_SPREADS, gp.sizes), joints)
    bounds = centre[:, None] + np.tile(np.repeat(_RANGES, gp.sizes, axis=0), (joints, 1))

    def objective(flat: Array) -> tuple[float, Array]:
        gp.assign(flat.reshape(joints, -1))
        surprise = gp.surprise()
        slopes = torch.cat([part.reshape(joints, -1) for part in torch.autograd.grad(surprise, gp.logarithms)], 1)
        deviation = (flat - centre) / spread
        return surprise.item() + deviation @ deviation / 2, slopes.numpy().ravel() + deviation / spread

    options = {"maxiter": iterations, "ftol": 1e-5}
    result = minimize(objective, centre, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return result.x.reshape(joints, -1), float(result.fun)
