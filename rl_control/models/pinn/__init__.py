"""Physics-informed networks: a known vector field of unknown constants and small networks."""
