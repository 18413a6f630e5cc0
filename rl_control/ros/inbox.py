"""Waiting for messages at a fraction of the cost of rclpy's executor.

The executor builds a new wait set, with every service and event of the node, for each message, and that takes longer
than a control step. These keep theirs, with the calls that `rclpy.wait_for_message` uses.
"""

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile

_MOST_AT_ONCE = 200  # messages from one topic before the others get a turn


class _LeftAlone(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Inbox:
    def __init__(self, node: Node) -> None:
        self._node, self._group = node, _LeftAlone()
        self._subscriptions: list[Any] = []
        self._wait_set: Any = None
        self.received = 0
        """When the message being delivered arrived, in nanoseconds on the wall clock; 0 if the middleware won't say."""

    def subscribe(self, kind: Any, topic: str, callback: Callable[[Any], None], qos: QoSProfile, raw: bool) -> None:
        subscription = self._node.create_subscription(kind, topic, callback, qos, callback_group=self._group, raw=raw)
        self._subscriptions, self._wait_set = [*self._subscriptions, subscription], None

    def deliver(self, timeout: float) -> None:
        """Wait for messages, and call back on those that are there, topic by topic in the order of subscribing."""
        subscriptions = self._subscriptions
        if self._wait_set is None:
            self._wait_set = rclpy_implementation.WaitSet(len(subscriptions), 0, 0, 0, 0, 0, self._node.context.handle)
        wait_set = self._wait_set
        wait_set.clear_entities()
        for subscription in subscriptions:
            wait_set.add_subscription(subscription.handle)
        wait_set.wait(max(0, round(timeout * 1e9)))
        for index, subscription in enumerate(subscriptions):
            for _ in range(_MOST_AT_ONCE if wait_set.is_ready("subscription", index) else 0):
                taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
                if taken is None:
                    break
                self.received = taken[1]["received_timestamp"]
                subscription.callback(taken[0])


class Doorbell:
    """Tells whether the executor has a request, reply or message to handle, on the endpoints that a node has now."""

    def __init__(self, node: Node) -> None:
        subscriptions = [entry for entry in node.subscriptions if not isinstance(entry.callback_group, _LeftAlone)]
        self._endpoints = {"subscription": subscriptions, "client": [*node.clients], "service": [*node.services]}
        sizes = [len(endpoints) for endpoints in self._endpoints.values()]
        self._wait_set = rclpy_implementation.WaitSet(sizes[0], 0, 0, *sizes[1:], 0, node.context.handle)

    def rings(self) -> bool:
        wait_set = self._wait_set
        wait_set.clear_entities()
        places = [
            (kind, getattr(wait_set, f"add_{kind}")(endpoint.handle))
            for kind, endpoints in self._endpoints.items()
            for endpoint in endpoints
        ]
        wait_set.wait(0)
        return any(wait_set.is_ready(*place) for place in places)
