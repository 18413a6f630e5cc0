"""What a plant should do: start states, costs and success."""
