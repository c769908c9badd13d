"""People and vehicles on their own, ready to paste: cut from real clips, or drawn by the simulator."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from trackswitch.lab.net.boxes import area, shared_area, window
from trackswitch.lab.net.footage import PERSON, VEHICLE, Clip
from trackswitch.lab.simulator.camera import Camera
from trackswitch.lab.simulator.paint import rasterise
from trackswitch.lab.simulator.people import Figure
from trackswitch.lab.simulator.vehicles import Body, Kind

Family = Literal["upright", "overhead", "vehicle"]
_MARGIN = 5
_KINDS: list[Kind] = ["car", "van", "lorry", "bus"]


@dataclass(slots=True)
class Cutout:
    family: Family
    pixels: np.ndarray
    """uint8 BGRA, multiplied by alpha, that its box just holds."""
    earlier: np.ndarray | None = None
    """Its pose of a moment before, if known."""


def _person_mask(image: np.ndarray, change: np.ndarray, inside: np.ndarray) -> np.ndarray | None:
    """GrabCut, started from what differs from the empty view."""
    level = max(14, 0.3 * np.percentile(change[inside], 90))
    seeds = np.where(inside, np.where(change > level, cv2.GC_PR_FGD, cv2.GC_PR_BGD), cv2.GC_BGD).astype(np.uint8)
    seeds[cv2.erode((inside & (change > 1.5 * level)).astype(np.uint8), np.ones((3, 3))) > 0] = cv2.GC_FGD
    if (seeds & 1).sum() < 40:
        return None
    cv2.grabCut(image, seeds, (0, 0, 1, 1), np.zeros((1, 65)), np.zeros((1, 65)), 1, cv2.GC_INIT_WITH_MASK)
    mask = cv2.morphologyEx(seeds & 1 | (inside & (change > 1.3 * level)), cv2.MORPH_CLOSE, np.ones((3, 3)))
    outline = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    _, _, width, height = cv2.boundingRect(outline)
    if width * height < 0.72 * inside.sum() or not 0.3 < cv2.contourArea(outline) / (width * height) < 0.8:
        return None
    return cv2.drawContours(np.zeros_like(mask), [outline], 0, 255, cv2.FILLED)


def _vehicle_mask(change: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """A vehicle is nearly convex, and fills the middle of its box."""
    left, top, width, height = cv2.boundingRect(inside.astype(np.uint8))
    mask = cv2.morphologyEx((inside & (change > 28)).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    cv2.ellipse(mask, ((left + width / 2, top + height / 2), (0.85 * width, 0.85 * height), 0), 1, cv2.FILLED)
    outline = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    return cv2.fillConvexPoly(np.zeros_like(mask), cv2.convexHull(outline), 255)


def _cut(clip: Clip, index: int, box: np.ndarray) -> Cutout | None:
    around = window(box, _MARGIN)
    image = np.ascontiguousarray(clip.images[index][around])
    change = cv2.GaussianBlur(cv2.absdiff(image, clip.empty[around]).max(2), (0, 0), 0.6)
    inside, core = np.zeros(change.shape, bool), np.s_[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    inside[core] = True
    mask = _vehicle_mask(change, inside) if box[4] == VEHICLE else _person_mask(image, change, inside)
    if mask is None:
        return None
    alpha = cv2.GaussianBlur(mask, (0, 0), 0.9 if box[4] == VEHICLE else 0.55)
    pixels = np.dstack([cv2.multiply(image, cv2.merge([alpha] * 3), scale=1 / 255), alpha])
    if box[4] == VEHICLE:
        return Cutout("vehicle", pixels[core].copy())
    return Cutout("overhead" if clip.overhead else "upright", tighten(pixels))


def tighten(pixels: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect(cv2.inRange(pixels[..., 3], np.array(60), np.array(255)))
    return pixels[top : top + height, left : left + width].copy()


def cut_from(clip: Clip) -> list[Cutout]:
    """The objects that are whole, large enough and clear of others, a few times a second."""
    size, found, last = np.array(clip.empty.shape[1::-1]), [], -np.inf
    for index, rows in clip.labels.items():
        if index - last < 0.3 * clip.rate:
            continue
        last = index
        in_front = (rows[None, :, 3] > rows[:, None, 3]) | (rows[:, 4:5] == PERSON)
        covered = (shared_area(rows, rows) * in_front * ~np.eye(len(rows), dtype=bool)).sum(1) / (area(rows) + 1)
        for box in rows[(rows[:, 5] > 0) & (covered < 0.08)]:
            least = 19 if box[4] == VEHICLE else 24 if clip.overhead else 34 if clip.traffic else 48
            whole = (box[:2] > _MARGIN).all() and (box[2:4] < size - _MARGIN - 1).all()
            if whole and (box[2:4] - box[:2]).max() >= least and (cutout := _cut(clip, index, box)):
                found.append(cutout)
    return found


def draw(family: Family, rng: np.random.Generator) -> Cutout:
    """A new figure or vehicle from a new angle."""
    sun = np.array([*rng.normal(0, 0.6, 2), 1])
    sun /= np.linalg.norm(sun)
    heading, speed = rng.uniform(0, 2 * np.pi), rng.uniform(0.6, 1.5) * (rng.random() < 0.8)
    look: Figure | Body = Figure(rng)
    if family == "vehicle":
        look = Body(rng, _KINDS[rng.choice(4, p=[0.6, 0.18, 0.1, 0.12])])
        heading = float(rng.choice([heading, rng.normal(np.pi / 2, 0.4), rng.normal(-np.pi / 2, 0.4)]))
        pitch, distance, pixels = rng.triangular(4, 20, 60), rng.uniform(16, 40), rng.uniform(12, 30)
    elif family == "overhead":
        pitch, distance, pixels = rng.uniform(32, 85), rng.uniform(3.5, 8), 45
    else:
        pitch, distance, pixels = rng.triangular(0, 8, 42), rng.uniform(6, 20), rng.uniform(45, 100)
    camera = Camera((1024, 1024), np.radians(pitch), 0, distance, pixels * distance)
    seed, grain = int(rng.integers(1 << 16)), look.grain * rng.uniform(0.6, 2.4)
    poses = [look.shapes(camera, sun, np.zeros(2), heading, -lag * speed, speed)[0] for lag in (0, 0.18)]
    now, earlier = (tighten(rasterise(shapes, camera.size, grain, seed).pixels) for shapes in poses)
    return Cutout(family, now, earlier)


def graft(real: Cutout, drawn: Cutout, rng: np.random.Generator) -> Cutout:
    """A real head and trunk on drawn legs. The clips hold few people who stride across the view."""
    height, width = drawn.pixels.shape[:2]
    waist, scale = int(height * rng.uniform(0.5, 0.58)), height / len(real.pixels)
    top = cv2.resize(real.pixels, None, fx=scale * rng.uniform(0.75, 1), fy=scale)[:waist]
    pixels = np.zeros((height, width + 2 * top.shape[1], 4), np.uint8)
    pixels[waist:, top.shape[1] : top.shape[1] + width] = drawn.pixels[waist:]
    hips, belt = (np.average(np.arange(len(row)), weights=row + 1e-3) for row in (pixels[waist, :, 3], top[-1, :, 3]))
    left = round(hips - belt)
    pixels[:waist, left : left + top.shape[1]] = top
    return Cutout("upright", tighten(cv2.GaussianBlur(pixels, (3, 3), 0.6)))


def weather(cutout: Cutout, scenery: np.ndarray, rng: np.random.Generator) -> Cutout:
    """A drawn object under the light and shade of a piece of `scenery`, since real ones are never so plain."""
    (top, left), span = rng.integers(200, size=2), rng.integers(16, 64)
    patch = np.log(scenery[top : top + span, left : left + span * 2 // 3, 1] + np.float32(10))
    patch = (patch - patch.mean()) / (patch.std() + 0.03) * rng.uniform(0.1, 0.35)

    def shade(pixels: np.ndarray) -> np.ndarray:
        gain = np.exp(cv2.resize(patch, pixels.shape[1::-1]))[..., None]
        return np.dstack([np.minimum(pixels[..., :3] * gain, pixels[..., 3:]).astype(np.uint8), pixels[..., 3]])

    return Cutout(cutout.family, shade(cutout.pixels), None if cutout.earlier is None else shade(cutout.earlier))
