"""Types and helpers that every other layer builds on."""
