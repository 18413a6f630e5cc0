"""Learners that need no model: DQN, DDPG, PPO and REINFORCE. Numba is imported only once there is work for it."""
