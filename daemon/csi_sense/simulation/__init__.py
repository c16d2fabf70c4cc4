"""Simulated rooms, bodies and receivers that emit Nexmon frames. For the demo, tests and training."""

from csi_sense.simulation.bodies import ACTIVITIES
from csi_sense.simulation.scene import Scene, simulate

__all__ = ["ACTIVITIES", "Scene", "simulate"]
