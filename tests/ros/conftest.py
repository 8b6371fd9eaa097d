import os

import pytest

from motorcade_ros.runner import RosGraph

MISSING = RosGraph().missing()


def pytest_pycollect_makemodule(module_path, parent):
    """These modules import rclpy, so without it they are skipped before they are read."""
    if MISSING and "MOTORCADE_REQUIRE_ROS" not in os.environ:
        return NeedsRos.from_parent(parent, path=module_path)
    return None


class NeedsRos(pytest.Module):
    def collect(self):
        pytest.skip(MISSING)


@pytest.fixture
def probe():
    from probe import Probe

    with Probe() as made:
        yield made
