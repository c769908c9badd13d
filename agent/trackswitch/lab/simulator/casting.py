"""Filling a scene with people and traffic that behave plausibly."""

from dataclasses import replace
from typing import Any

import numpy as np

from trackswitch.lab.simulator.actors import Vehicle, Walker
from trackswitch.lab.simulator.backdrop import KERB
from trackswitch.lab.simulator.scene import Scene
from trackswitch.lab.simulator.vehicles import Kind

_STEP = 0.5
"""Seconds between the points of a path."""
_FARTHEST = 60
"""Metres along the street from the middle of the picture at which paths start and end."""
_KINDS: list[tuple[Kind, float]] = [("car", 4.7), ("van", 5.7), ("lorry", 8.2), ("bus", 11.4)]
_KIND_SHARES = [0.68, 0.18, 0.07, 0.07]


def random_scene(
    seed: int = 0, *, people: int = 5, vehicles: int = 0, present_at_start: bool = True, **options: Any
) -> Scene:
    """A scene that `people` and `vehicles` pass through, in all. `options` are those of `Scene`.

    People walk alone or in groups, and some stop for a while. Traffic keeps to two lanes, and queues.
    Without `present_at_start`, the first second is empty.
    """
    street = {"setting": "street", "scale": 0.2 if options.get("view") == "side" else 0.11}
    usual: dict[str, Any] = {"poles": 1, **(street if vehicles else {})}
    scene = Scene(seed=seed, **usual | options)
    rng = np.random.default_rng([seed, 3])
    casts: list[list[Walker]] = []
    while (left := people - sum(map(len, casts))) > 0:
        casts.append(_group(scene, rng, min(left, int(rng.choice([1, 2, 3], p=[0.65, 0.25, 0.1]))), 1 - left / people))
    casts += [_lane(scene, rng, side, count) for side, count in ((1, (vehicles + 1) // 2), (-1, vehicles // 2))]
    for cast in casts:
        delay = 0 if present_at_start else max([0, *(1 - _first_seen(scene, actor) for actor in cast)])
        for actor in cast:
            scene.add(replace(actor, path=[(t + delay, x, y) for t, x, y in actor.path]))
    return scene


def _first_seen(scene: Scene, actor: Walker) -> float:
    """A time shortly before which no part of `actor` has been in the picture."""
    path = np.array(actor.path)
    reach, height = (6, 4.5) if isinstance(actor, Vehicle) else (0.7, 1.9)
    corners = np.array([(x, y, z) for x in (-reach, reach) for y in (-1.3, 1.3) for z in (0, height)])
    pixels = scene.camera.project(np.insert(path[:, 1:], 2, 0, axis=1)[:, None] + corners)
    seen = ((pixels.max(1) > 0) & (pixels.min(1) < scene.size)).all(1)
    return path[seen.argmax(), 0] - _STEP


def _group(scene: Scene, rng: np.random.Generator, count: int, share: float) -> list[Walker]:
    """People who pass a point in view together, about `share` of the way through the scene."""
    x, y = scene.camera.ground(rng.uniform((0.15, 0.35), (0.85, 0.95)) * scene.size)
    far = scene.backdrop.frontage - 1.2 - 0.65 * (count - 1)
    near, slope = scene.camera.position[1] + 2.5 if scene.camera.axes[2, 2] > -0.8 else -far, rng.normal(0, 0.4)
    if scene.backdrop.setting == "street":
        beyond = y > -1 or near > -KERB - 5
        near, far = (KERB + 0.4, max(far, KERB + 0.5)) if beyond else (-KERB - 3, -KERB - 0.7 * count)
        slope *= 0.1
    x = np.clip(x * min(1, far / y) if y > far > 0 else x, -_FARTHEST / 3, _FARTHEST / 3)
    y = rng.uniform(max(near, far - 2), far) if not near <= y <= far and near < far else y
    speed, direction = rng.uniform(0.9, 1.6) / np.hypot(1, slope), rng.choice([-1, 1])
    times = np.arange(-_FARTHEST / speed, _FARTHEST / speed, _STEP)
    pause = rng.uniform(1.5, 4) if rng.random() < 0.25 else 0
    along = direction * speed * (times - np.clip(times, 0, pause))
    across = y + slope * along + rng.uniform(0, 0.6) * np.sin(along / rng.uniform(1.5, 4))
    across = np.clip(across, min(near, y), max(far, y))
    times += (share + rng.uniform(0, 0.15)) * scene.seconds
    paths = [np.column_stack([times, x + along + rng.normal(0, 0.25), across + 0.65 * i]) for i in range(count)]
    return [Walker(path.tolist(), metres=True) for path in paths]


def _lane(scene: Scene, rng: np.random.Generator, side: int, count: int) -> list[Walker]:
    """Vehicles that follow one another, and in some scenes wait at a red light."""
    cruise, red = rng.uniform(4, 8), rng.uniform(0.1, 0.5) * scene.seconds + np.array([0, rng.choice([0, 3, 5])])
    times = np.arange(-_FARTHEST / cruise, scene.seconds + _STEP, _STEP)
    ahead, lane = np.full(len(times), np.inf), list[Walker]()
    for due in np.sort(rng.uniform(0, 0.8 * scene.seconds, count)):
        kind, length = _KINDS[rng.choice(len(_KINDS), p=_KIND_SHARES)]
        front, speed = np.empty(len(times)), cruise
        front[0] = min(cruise * (times[0] - due), ahead[0] - 6)
        for i in range(1, len(times)):
            held = red[0] <= times[i] < red[1] and front[i - 1] < 4
            room = min(ahead[i] - 1.2, 4 if held else np.inf) - front[i - 1]
            speed = np.clip(room / 1.2, 0, min(cruise, speed + 2.5 * _STEP))
            front[i] = front[i - 1] + speed * _STEP
        ahead = front - length
        path = np.column_stack([times, side * (front - length / 2), np.full(len(times), side * KERB / 2)])
        lane.append(Vehicle(path.tolist(), metres=True, kind=kind))
    return lane
