"""Value iteration, policy iteration and Q-learning, over tables of states and actions."""
