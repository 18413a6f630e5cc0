"""Learn or deploy on a robot, once armed: ros2 launch rl_control robot.launch.py scenario:=my_rig.yaml"""

from launch import LaunchDescription

from rl_control.ros.launch_description import describe


def generate_launch_description() -> LaunchDescription:
    return describe(robot=True)
