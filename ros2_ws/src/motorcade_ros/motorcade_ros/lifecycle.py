"""Bring up the lifecycle nodes that a driver depends on, so that no lifecycle manager is needed."""

from typing import Any

import rclpy
from lifecycle_msgs.msg import State, Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rclpy.client import Client
from rclpy.node import Node

_NEXT = {
    State.PRIMARY_STATE_UNCONFIGURED: Transition.TRANSITION_CONFIGURE,
    State.PRIMARY_STATE_INACTIVE: Transition.TRANSITION_ACTIVATE,
}
_PATIENCE = 5.0


def activate(node: Node, name: str) -> None:
    """Wait until the node `name`, in this one's namespace, is active. The car stands meanwhile."""
    ask = node.create_client(GetState, f"{name}/get_state")
    change = node.create_client(ChangeState, f"{name}/change_state")
    while True:
        answer = _call(node, ask, GetState.Request())
        if answer is None:
            node.get_logger().warning(f"waiting for {name}")
        elif answer.current_state.id == State.PRIMARY_STATE_ACTIVE:
            break
        elif transition := _NEXT.get(answer.current_state.id):
            _call(node, change, ChangeState.Request(transition=Transition(id=transition)))
    node.destroy_client(ask)
    node.destroy_client(change)


def _call(node: Node, client: Client, request: Any) -> Any:
    """None if there is no answer in time."""
    if not client.wait_for_service(_PATIENCE):
        return None
    future = client.call_async(request)
    rclpy.spin_until_future_complete(node, future, timeout_sec=_PATIENCE)
    return future.result()
