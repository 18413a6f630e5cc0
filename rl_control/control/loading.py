"""From an artifact to the policy that it holds."""

from rl_control.control.experts import LocalExperts
from rl_control.control.exploration import InputSequence
from rl_control.control.network import NetworkPolicy
from rl_control.control.policy import Policy
from rl_control.control.rbf import RbfPolicy
from rl_control.control.tracker import Tracker
from rl_control.core.artifacts import Artifact

READERS = {form.kind: form.from_artifact for form in (Tracker, RbfPolicy, NetworkPolicy, LocalExperts, InputSequence)}


def policy_from(artifact: Artifact) -> Policy:
    return artifact.build(READERS)
