"""The built-in simulator, and missions in it. Only this package sees the truth."""
