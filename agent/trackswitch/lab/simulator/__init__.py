"""Seeded fixed-camera scenes with exact ground truth, for the demo, for tests and for training.

scene = random_scene(seed=1, view="oblique", people=6, vehicles=3)
scene = Scene([Walker([(0, 0.1, 0.7), (4, 0.9, 0.7)])], seconds=4)
scene.image(0), scene.images(), scene.truth(), scene.write_video(path), scene.write_sequence(folder)
"""

from trackswitch.lab.simulator.actors import Vehicle, Walker
from trackswitch.lab.simulator.casting import random_scene
from trackswitch.lab.simulator.scene import Scene

__all__ = ["Scene", "Vehicle", "Walker", "random_scene"]
