"""The physics of each machine, one file per plant."""
