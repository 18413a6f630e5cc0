"""Scenarios, the trial loop, evaluation and run folders."""
