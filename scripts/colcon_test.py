"""Build the workspace with colcon and run its packages' tests, as a ROS user would."""

import importlib.util
import os
import subprocess
import sys

from setup_ros import ROOT, VENV, colcon_environment

BASE = VENV / "colcon/workspace"
# `make setup` has built the messages into the venv; a second copy would shadow them.
SELECTION = ("--base-paths", ROOT / "ros2_ws/src", "--packages-ignore", "motorcade_msgs")
FOLDERS = ("--build-base", BASE / "build", "--install-base", BASE / "install")


def main() -> None:
    if not importlib.util.find_spec("motorcade_msgs"):
        print("There is no ROS 2 here, so `colcon test` is skipped.")
        sys.exit("MOTORCADE_REQUIRE_ROS" in os.environ)
    quiet = ("--event-handlers", "status-", "desktop_notification-")
    for arguments in (
        ("build", *SELECTION, *FOLDERS, *quiet),
        ("test", *SELECTION, *FOLDERS, *quiet, "console_cohesion+"),
        ("test-result", "--test-result-base", BASE / "build", "--all"),
    ):
        command = ["colcon", "--log-base", BASE / "log", *arguments]
        if status := subprocess.run(command, env=colcon_environment(), check=False).returncode:
            sys.exit(status)


if __name__ == "__main__":
    main()
