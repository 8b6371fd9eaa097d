"""What a driver sees and intends, for RViz."""

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from motorcade.arrays import Pose
from motorcade.messages import Intent
from motorcade.world.geometry import IDENTITY, compose
from motorcade.world.vehicle import Vehicle
from motorcade_ros.conversions import set_pose

Colour = tuple[float, float, float]

_GROUP_COLOURS = ((1.0, 0.8, 0.3), (0.5, 0.6, 1.0), (0.5, 0.85, 0.55), (0.95, 0.6, 0.75))
_GREY, _GREEN, _BLUE = (0.55, 0.58, 0.64), (0.0, 0.62, 0.45), (0.0, 0.45, 0.7)
_LIFETIME = Duration(nanosec=300_000_000)


def to_markers(intent: Intent, vehicle: Vehicle, frame: str) -> MarkerArray:
    def marker(
        kind: str, shape: int, pose: Pose, size: tuple[float, ...], colour: Colour
    ) -> Marker:
        x, y, z = map(float, size)
        made = Marker(ns=kind, type=shape, scale=Vector3(x=x, y=y, z=z), lifetime=_LIFETIME)
        made.header.frame_id = frame
        made.color = ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=0.85)
        set_pose(made.pose.position, made.pose.orientation, pose)
        return made

    centre = compose(intent.pose, (vehicle.centre_offset, 0.0, 0.0))
    colour = _GROUP_COLOURS[intent.group % len(_GROUP_COLOURS)]
    markers = [
        marker("goal", Marker.ARROW, intent.goal, (vehicle.length, 0.03, 0.03), _GREEN),
        marker("group", Marker.CUBE, centre, (vehicle.length, vehicle.width, 0.08), colour),
    ]
    if len(intent.band) > 1:
        markers.append(marker("band", Marker.LINE_STRIP, IDENTITY, (0.01, 0, 0), _BLUE))
        markers[-1].points = [Point(x=x, y=y) for x, y in intent.band[:, :2].tolist()]
    for number, (x, y, radius) in enumerate(intent.obstacles.tolist()):
        size = (2 * radius, 2 * radius, 0.1)
        markers.append(marker("obstacles", Marker.CYLINDER, (x, y, 0.0), size, _GREY))
        markers[-1].id = number
    return MarkerArray(markers=markers)
