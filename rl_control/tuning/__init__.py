"""Search over settings. `study.tune` is the way in."""
