"""One module per node. A node only turns messages into library calls."""
