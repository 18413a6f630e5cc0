"""A sparse-spectrum Gaussian process on accelerations, in continuous time."""
