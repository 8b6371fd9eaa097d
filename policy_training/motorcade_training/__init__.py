"""Tasks, networks and learners. Only learning and export need torch."""
