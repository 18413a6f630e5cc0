"""The simulated world: the only code that knows the truth."""
