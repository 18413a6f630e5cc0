"""Dynamics learned from episodes."""
