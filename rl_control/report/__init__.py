"""Plots, the replay and report.html."""
