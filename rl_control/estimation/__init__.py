"""From raw measurements to states and episodes."""
