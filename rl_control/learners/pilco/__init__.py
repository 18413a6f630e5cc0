"""PILCO: policy search through functions drawn from a model's posterior."""
