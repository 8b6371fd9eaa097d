"""Planar poses."""

import math

from motorcade.arrays import Floats, Pose
from motorcade.jit import kernel

IDENTITY: Pose = (0.0, 0.0, 0.0)


@kernel
def wrap(angle: float) -> float:
    """The same direction, in [-pi, pi)."""
    return (angle + math.pi) % math.tau - math.pi


@kernel
def pose_of(row: Floats) -> Pose:
    """The pose in the first three columns of a state or goal."""
    return row[0], row[1], row[2]


@kernel
def compose(frame: Pose, pose: Pose) -> Pose:
    """`pose`, given in `frame`, as seen from that frame's parent."""
    cos, sin = math.cos(frame[2]), math.sin(frame[2])
    return (
        frame[0] + cos * pose[0] - sin * pose[1],
        frame[1] + sin * pose[0] + cos * pose[1],
        wrap(frame[2] + pose[2]),
    )


@kernel
def relative(frame: Pose, pose: Pose) -> Pose:
    """`pose` as seen from `frame`, both being given in one parent."""
    cos, sin = math.cos(frame[2]), math.sin(frame[2])
    dx, dy = pose[0] - frame[0], pose[1] - frame[1]
    return cos * dx + sin * dy, cos * dy - sin * dx, wrap(pose[2] - frame[2])


@kernel
def norm(x: float, y: float) -> float:
    """Several times quicker than `math.hypot`, whose care for overflow metres do not need."""
    return math.sqrt(x * x + y * y)


@kernel
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
