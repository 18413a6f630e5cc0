"""The nodes of a mission under interval MPC."""
