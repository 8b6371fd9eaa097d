"""The core of Motorcade: the world, the driving stack and missions. No ROS and no torch."""

__version__ = "0.1.0"
