"""The ROS 2 graph: the only importer of rclpy."""
