"""Learn in simulation: ros2 launch rl_control sim.launch.py scenario:=cartpole"""

from launch import LaunchDescription

from rl_control.ros.launch_description import describe


def generate_launch_description() -> LaunchDescription:
    return describe(robot=False)
