"""ROS 2 nodes, which convert messages and call the core, and the graph that wires them."""
