"""Every topic between the nodes: its name, type, quality of service and conversions."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ackermann_msgs.msg import AckermannDriveStamped
from geometry_msgs.msg import PoseWithCovarianceStamped, Twist, TwistStamped
from motorcade_msgs import msg as own
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool
from tf2_msgs.msg import TFMessage

from motorcade import messages as core
from motorcade.driving.settings import Base, Frames
from motorcade_ros import conversions as convert

RELIABLE = QoSProfile(depth=10)
LATCHED = QoSProfile(depth=32, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Best effort hears reliable and best-effort publishers alike, and never waits for an old message.
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
RECENT = QoSProfile(depth=32, reliability=ReliabilityPolicy.BEST_EFFORT)


class Port(NamedTuple):
    topic: str
    """Relative to the car's namespace, unless it is the whole fleet's."""
    type: Any
    encode: Callable[[Any], Any]
    decode: Callable[[Any], Iterable[core.Message]]
    listen: QoSProfile = RELIABLE
    send: QoSProfile = RELIABLE


def _one(decode: Callable[[Any], core.Message]) -> Callable[[Any], Iterable[core.Message]]:
    return lambda message: (decode(message),)


def _twist(topic: str, kind: Callable[[float, float], core.Message]) -> Port:
    decode = _one(lambda message: kind(*convert.from_twist(message)))
    return Port(topic, Twist, lambda message: convert.to_twist(*message), decode, NEWEST)


def _flag(topic: str, kind: Callable[[bool], core.Message], qos: QoSProfile) -> Port:
    decode = _one(lambda message: kind(message.data))
    return Port(topic, Bool, lambda message: Bool(data=message[0]), decode, qos, qos)


SCAN = Port("scan", LaserScan, convert.to_scan, _one(convert.from_scan), NEWEST)
CLEAN_SCAN = SCAN._replace(topic="scan_clean")
TF = Port("tf", TFMessage, convert.to_transforms, convert.from_transforms, RECENT)
TF_STATIC = Port(
    "tf_static",
    TFMessage,
    lambda static: convert.to_transforms(*static.transforms),
    _one(lambda message: core.StaticTransforms(convert.from_transforms(message))),
    LATCHED,
    LATCHED,
)
MISSION = Port("mission", own.Mission, convert.to_mission, _one(convert.from_mission))
TELEOP = _twist("teleop", core.Teleop)
CONTROLLER = _twist("cmd_vel_nav", core.ControllerCommand)
PEERS_IN = Port(
    "peers/in", own.PeerState, convert.to_peer_state, _one(convert.from_peer_state), RECENT, RECENT
)
PEERS_OUT = PEERS_IN._replace(topic="peers/out")
COMMAND = Port("command", own.Command, convert.to_command, _one(convert.from_command), NEWEST)
GUARD = Port(
    "guard", own.GuardState, convert.to_guard_state, _one(convert.from_guard_state), NEWEST
)
ARM = _flag("/fleet/arm", core.Arm, RELIABLE)  # never latched: a guard that restarts is disarmed
FLEET_STOP = _flag("/fleet/stop", core.FleetStop, LATCHED)


def odometry(frames: Frames) -> Port:
    decode = _one(convert.from_odometry)
    return Port(
        "odom", Odometry, lambda motion: convert.to_odometry(motion, frames), decode, NEWEST
    )


def initial_pose(frames: Frames) -> Port:
    return Port(
        "initialpose",
        PoseWithCovarianceStamped,
        lambda initial: convert.to_initial_pose(initial, frames),
        _one(convert.from_initial_pose),
    )


def base(settings: Base, stamp: Callable[[], int]) -> Port:
    """`stamp` tells the time for the header, by which some bases drop old commands."""
    plain = _twist(settings.command_topic, core.BaseCommand)
    if settings.output == "twist":
        return plain
    if settings.output == "twist_stamped":
        return plain._replace(
            type=TwistStamped,
            encode=lambda command: convert.to_twist_stamped(command, stamp()),
            decode=lambda message: plain.decode(message.twist),
        )
    return plain._replace(
        type=AckermannDriveStamped,
        encode=lambda command: convert.to_ackermann(command, stamp()),
        decode=_one(lambda sent: core.BaseCommand(sent.drive.speed, sent.drive.steering_angle)),
    )
