"""Between the core's messages and ROS's. Every scalar is a Python float, as rclpy needs."""

import array
import math
from typing import Any

import numpy as np
from ackermann_msgs.msg import AckermannDriveStamped
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseWithCovarianceStamped, TransformStamped, Twist, TwistStamped
from motorcade_msgs import msg as own
from nav_msgs.msg import Odometry
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage

from motorcade import messages as core
from motorcade.arrays import Pose
from motorcade.driving.settings import Frames

_SECOND = 10**9


def to_time(stamp: int) -> Time:
    return Time(sec=stamp // _SECOND, nanosec=stamp % _SECOND)


def from_time(time: Time) -> int:
    return time.sec * _SECOND + time.nanosec


def set_pose(position: Any, rotation: Any, pose: Pose) -> None:
    position.x, position.y = float(pose[0]), float(pose[1])
    rotation.z, rotation.w = math.sin(0.5 * pose[2]), math.cos(0.5 * pose[2])


def _get_pose(position: Any, rotation: Any) -> Pose:
    """In the plane. The height is left out: some bases keep their yaw there."""
    x, y, z, w = rotation.x, rotation.y, rotation.z, rotation.w
    yaw = math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
    return position.x, position.y, round(yaw, core.YAW_DECIMALS)


def to_scan(scan: core.Scan) -> LaserScan:
    message = LaserScan(
        angle_min=float(scan.angle_min),
        angle_max=float(scan.angle_min + (len(scan.ranges) - 1) * scan.angle_step),
        angle_increment=float(scan.angle_step),
        range_min=float(scan.range_min),
        range_max=float(scan.range_max),
        ranges=array.array("f", scan.ranges.tobytes()),
    )
    message.header.stamp, message.header.frame_id = to_time(scan.stamp), scan.frame
    return message


def from_scan(message: LaserScan) -> core.Scan:
    return core.Scan(
        from_time(message.header.stamp),
        message.header.frame_id,
        np.array(message.ranges, np.float32),
        message.angle_min,
        message.angle_increment,
        message.range_min,
        message.range_max,
    )


def to_odometry(odometry: core.Odometry, frames: Frames) -> Odometry:
    message = Odometry(child_frame_id=frames.base)
    message.header.stamp, message.header.frame_id = to_time(odometry.stamp), frames.odom
    set_pose(message.pose.pose.position, message.pose.pose.orientation, odometry.pose)
    message.twist.twist = to_twist(odometry.speed, odometry.yaw_rate)
    return message


def from_odometry(message: Odometry) -> core.Odometry:
    pose = _get_pose(message.pose.pose.position, message.pose.pose.orientation)
    return core.Odometry(from_time(message.header.stamp), pose, *from_twist(message.twist.twist))


def to_transforms(*transforms: core.Transform) -> TFMessage:
    entries = [TransformStamped(child_frame_id=transform.child) for transform in transforms]
    for entry, transform in zip(entries, transforms, strict=True):
        entry.header.stamp, entry.header.frame_id = to_time(transform.stamp), transform.parent
        set_pose(entry.transform.translation, entry.transform.rotation, transform.pose)
    return TFMessage(transforms=entries)


def from_transforms(message: TFMessage) -> tuple[core.Transform, ...]:
    def convert(entry: TransformStamped) -> core.Transform:
        turn = entry.transform.rotation
        return core.Transform(
            from_time(entry.header.stamp),
            entry.header.frame_id,
            entry.child_frame_id,
            _get_pose(entry.transform.translation, turn),
            upside_down=turn.x**2 + turn.y**2 > turn.z**2 + turn.w**2,
        )

    return tuple(map(convert, message.transforms))


def to_initial_pose(initial: core.InitialPose, frames: Frames) -> PoseWithCovarianceStamped:
    message = PoseWithCovarianceStamped()
    message.header.frame_id = frames.map
    set_pose(message.pose.pose.position, message.pose.pose.orientation, initial.pose)
    return message


def from_initial_pose(message: PoseWithCovarianceStamped) -> core.InitialPose:
    return core.InitialPose(_get_pose(message.pose.pose.position, message.pose.pose.orientation))


def to_mission(mission: core.Mission) -> own.Mission:
    x, y, yaw = map(float, mission.goal or (0, 0, 0))
    return own.Mission(active=mission.goal is not None, x=x, y=y, yaw=yaw)


def from_mission(message: own.Mission) -> core.Mission:
    return core.Mission((message.x, message.y, message.yaw) if message.active else None)


def to_peer_state(peer: core.PeerState) -> own.PeerState:
    return own.PeerState(
        name=peer.name,
        stamp=to_time(peer.stamp),
        pose=np.array(peer.pose),
        lead=float(peer.lead),
        state=peer.state,
        claim=np.array(peer.claim),
        goal=np.array(peer.goal),
        observation=array.array("f", peer.observation.tobytes()),
        group=peer.group,
    )


def from_peer_state(message: own.PeerState) -> core.PeerState:
    return core.PeerState(
        name=message.name,
        stamp=from_time(message.stamp),
        pose=tuple(message.pose.tolist()),
        lead=message.lead,
        state=np.array(message.state),
        claim=core.Claim(*message.claim.tolist()),
        goal=tuple(message.goal.tolist()),
        observation=np.array(message.observation, np.float32),
        group=message.group,
    )


def to_command(command: core.Command) -> own.Command:
    speed, steering, reason = command
    return own.Command(speed=float(speed), steering=float(steering), reason=reason.value)


def from_command(message: own.Command) -> core.Command:
    return core.Command(message.speed, message.steering, core.Reason(message.reason))


def to_guard_state(state: core.GuardState) -> own.GuardState:
    return own.GuardState(armed=state.armed, reason=state.reason.value)


def from_guard_state(message: own.GuardState) -> core.GuardState:
    return core.GuardState(message.armed, core.Reason(message.reason))


def to_twist(speed: float, yaw_rate: float) -> Twist:
    message = Twist()
    message.linear.x, message.angular.z = float(speed), float(yaw_rate)
    return message


def from_twist(message: Twist) -> tuple[float, float]:
    return message.linear.x, message.angular.z


def to_twist_stamped(command: core.BaseCommand, stamp: int) -> TwistStamped:
    message = TwistStamped(twist=to_twist(*command))
    message.header.stamp = to_time(stamp)
    return message


def to_ackermann(command: core.BaseCommand, stamp: int) -> AckermannDriveStamped:
    """The limits stay zero, which asks for as fast as possible: the commands are already ramped."""
    message = AckermannDriveStamped()
    message.header.stamp = to_time(stamp)
    message.drive.speed, message.drive.steering_angle = map(float, command)
    return message
