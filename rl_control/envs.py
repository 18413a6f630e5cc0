"""Importing this registers the Gymnasium environments."""

from gymnasium import register

register("rl_control/CartPoleSwingUp-v0", "rl_control.experiment.environments:make", kwargs={"scenario": "cartpole"})
