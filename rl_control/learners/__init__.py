"""Algorithms that turn experience into policies."""
