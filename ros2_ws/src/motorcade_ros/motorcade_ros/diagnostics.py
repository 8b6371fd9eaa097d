"""Why a car drives or stands, on /diagnostics."""

import math

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from motorcade.messages import Reason
from motorcade_ros.conversions import to_time
from motorcade_ros.link import FreeLink
from motorcade_ros.ports import RELIABLE

_PERIOD = 1.0
_WARNINGS = (Reason.BLOCKED, Reason.DISARMED)


class Diagnostics:
    def __init__(self, link: FreeLink) -> None:
        self._link = link
        self._publisher = link.node.create_publisher(DiagnosticArray, "/diagnostics", RELIABLE)
        self._reason: Reason | None = None
        self._sent = -math.inf

    def report(self, reason: Reason) -> None:
        """Publishes each change at once, and repeats it once a second."""
        now, node = self._link.now(), self._link.node
        if reason == self._reason and now - self._sent < _PERIOD:
            return
        self._reason, self._sent = reason, now
        level = DiagnosticStatus.WARN if reason in _WARNINGS else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if reason.is_fault else level,
            name=node.get_fully_qualified_name(),
            message=reason.value,
            hardware_id=node.get_namespace().strip("/"),
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = to_time(self._link.stamp())
        self._publisher.publish(message)
