"""Model predictive control on a differential inclusion."""
