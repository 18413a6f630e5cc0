"""Policies, trajectory optimisation and safety rules."""
