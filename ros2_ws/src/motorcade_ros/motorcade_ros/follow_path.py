"""Stream paths to Nav2's controller_server."""

import math
import time

from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import FollowPath
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.action.client import ClientGoalHandle
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.task import Future

from motorcade.messages import PathRequest
from motorcade_ros.conversions import set_pose

SERVER = "controller_server"
_PLUGIN = "FollowPath"
_PATIENCE = 1.0  # seconds for an answer, before the request is taken as lost


class PathStream:
    """Each goal replaces the last, which then ends as aborted; so results are not read.

    `sets_limits` is for teb_local_planner, which takes a speed only through its parameters.
    """

    def __init__(self, node: Node, frame: str, sets_limits: bool) -> None:
        self._frame, self._sets_limits = frame, sets_limits
        self._goals = ActionClient(node, FollowPath, "follow_path")
        self._parameters = node.create_client(SetParameters, f"{SERVER}/set_parameters")
        self._handle: ClientGoalHandle | None = None
        self._setting: Future | None = None
        self._unanswered_since = -math.inf
        self._wanted = False

    def send(self, request: PathRequest) -> None:
        self._wanted = len(request.poses) > 0
        if not self._wanted:
            self._cancel()
        elif (
            time.monotonic() - self._unanswered_since > _PATIENCE and self._goals.server_is_ready()
        ):
            if self._sets_limits:
                self._set_limits(request)
            self._unanswered_since = time.monotonic()
            self._goals.send_goal_async(self._goal(request)).add_done_callback(self._answered)

    def _goal(self, request: PathRequest) -> FollowPath.Goal:
        goal = FollowPath.Goal(controller_id=_PLUGIN)
        goal.path.header.frame_id = self._frame
        goal.path.poses = [PoseStamped(header=goal.path.header) for _ in request.poses]
        for entry, pose in zip(goal.path.poses, request.poses.tolist(), strict=True):
            set_pose(entry.pose.position, entry.pose.orientation, pose)
        return goal

    def _set_limits(self, request: PathRequest) -> None:
        limits = {"max_vel_x": request.forward_speed, "max_vel_x_backwards": request.backward_speed}
        parameters = [
            Parameter(f"{_PLUGIN}.{name}", value=float(speed)).to_parameter_msg()
            for name, speed in limits.items()
        ]
        if self._setting is not None:
            self._parameters.remove_pending_request(self._setting)
        self._setting = self._parameters.call_async(SetParameters.Request(parameters=parameters))

    def _answered(self, future: Future) -> None:
        self._unanswered_since = -math.inf
        if future.result().accepted:
            self._handle = future.result()
        if not self._wanted:  # cancelled while this goal was on its way
            self._cancel()

    def _cancel(self) -> None:
        if self._handle is not None:
            self._handle.cancel_goal_async()
            self._handle = None
