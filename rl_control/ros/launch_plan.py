"""What the launcher tells every node that it starts."""

import json
from dataclasses import asdict, dataclass

from rl_control.ros.graph import Mode

HEARTBEAT = 0.05  # s between a node's signs of life to the launcher


@dataclass(frozen=True)
class LaunchPlan:
    """`folder` holds the validated parameters. `nodes` are those that this launcher starts."""

    folder: str
    namespace: str
    mode: Mode
    deploying: bool
    nodes: list[str]

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "LaunchPlan":
        return cls(**json.loads(text))
