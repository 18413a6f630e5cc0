"""The original PILCO: policy search through Gaussians, by exact moment matching."""
