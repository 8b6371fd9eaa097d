"""A node's topics and clock, free-running or in lockstep.

In lockstep a tick goes from the simulator to each driver, to its guard, and back. It carries
the number of messages sent on every topic. A node waits for those, takes them in a fixed order,
and then has its turn, so that the result does not depend on timing.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from motorcade_msgs.msg import Tick
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from motorcade.messages import NANOSECOND, Message
from motorcade_ros.conversions import from_time, to_time
from motorcade_ros.ports import LATCHED, Port

Handler = Callable[[Any], None]
"""Takes one kind of `Message`."""


def _topic(name: str, namespace: str) -> str:
    return f"/{namespace}/{name}" if namespace and not name.startswith("/") else name


class FreeLink:
    def __init__(self, node: Node) -> None:
        self.node = node

    def now(self) -> float:
        """Seconds on a clock that never steps."""
        return time.monotonic()

    def stamp(self) -> int:
        return self.node.get_clock().now().nanoseconds

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        self.node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def publisher(self, port: Port, namespace: str = "") -> Handler:
        publisher = self.node.create_publisher(port.type, _topic(port.topic, namespace), port.send)
        return lambda message: publisher.publish(port.encode(message))

    def display(self, port: Port) -> Handler:
        """A publisher outside lockstep, which costs nothing while nobody listens."""
        publisher = self.node.create_publisher(port.type, port.topic, port.send)

        def publish(message: Message) -> None:
            if publisher.get_subscription_count():
                publisher.publish(port.encode(message))

        return publish

    def subscribe(self, port: Port, handler: Handler, namespace: str = "") -> None:
        self.listen(port, handler, namespace)

    def listen(self, port: Port, handler: Handler, namespace: str = "") -> None:
        """A subscription outside lockstep, for what people send."""

        def deliver(sent: Any) -> None:
            for message in port.decode(sent):
                handler(message)

        self.node.create_subscription(
            port.type, _topic(port.topic, namespace), deliver, port.listen
        )


@dataclass
class _Inbox:
    port: Port
    handler: Handler
    received: int = 0
    waiting: list[Any] = field(default_factory=list)


class LockstepLink(FreeLink):
    """`turn` is called when a tick has come on every topic of `ticks_in`."""

    def __init__(
        self, node: Node, ticks_in: Sequence[str], tick_out: str, turn: Callable[[], None]
    ) -> None:
        super().__init__(node)
        self.number, self.time, self._turn = 0, 0, turn
        self._counts: dict[str, int] = {}
        self._inboxes: dict[str, _Inbox] = {}
        self._ticks_in, self._ticked = set(ticks_in), set[str]()
        self._tick_out = node.create_publisher(Tick, tick_out, LATCHED)
        for topic in ticks_in:
            node.create_subscription(Tick, topic, self._tick_handler(topic), LATCHED)

    def now(self) -> float:
        return self.time * NANOSECOND

    def stamp(self) -> int:
        return self.time

    def awaited(self) -> list[str]:
        """The topics that keep this node from its turn."""
        late = (
            topic
            for topic, inbox in self._inboxes.items()
            if inbox.received < self._counts.get(topic, 0)
        )
        return sorted(self._ticks_in - self._ticked) or list(late)

    def publisher(self, port: Port, namespace: str = "") -> Handler:
        # Latched, so that nothing is lost to a node that has not been discovered yet.
        publisher = self.node.create_publisher(port.type, _topic(port.topic, namespace), LATCHED)
        topic = publisher.topic_name

        def publish(message: Message) -> None:
            publisher.publish(port.encode(message))
            self._counts[topic] = self._counts.get(topic, 0) + 1

        return publish

    def subscribe(self, port: Port, handler: Handler, namespace: str = "") -> None:
        inbox = _Inbox(port, handler)

        def keep(sent: Any) -> None:
            inbox.waiting.append(sent)
            inbox.received += 1
            self._take_turn_if_due()

        topic = _topic(port.topic, namespace)
        self._inboxes[self.node.create_subscription(port.type, topic, keep, LATCHED).topic_name] = (
            inbox
        )

    def pass_tick(self) -> None:
        topics, counts = list(self._counts), list(self._counts.values())
        stamp = to_time(self.time)
        self._tick_out.publish(Tick(number=self.number, stamp=stamp, topics=topics, counts=counts))

    def _tick_handler(self, source: str) -> Callable[[Tick], None]:
        def handle(tick: Tick) -> None:
            self.number, self.time = tick.number, from_time(tick.stamp)
            for topic, count in zip(tick.topics, tick.counts, strict=True):
                self._counts[topic] = max(self._counts.get(topic, 0), count)
            self._ticked.add(source)
            self._take_turn_if_due()

        return handle

    def _take_turn_if_due(self) -> None:
        if self._ticked != self._ticks_in or self.awaited():
            return
        self._ticked.clear()
        for inbox in self._inboxes.values():
            for sent in inbox.waiting:
                for message in inbox.port.decode(sent):
                    inbox.handler(message)
            inbox.waiting.clear()
        self._turn()
