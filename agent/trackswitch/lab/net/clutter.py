"""Made-up scenery. A dozen real views are too few to teach what is not a person."""

from typing import Any

import cv2
import numpy as np

from trackswitch.lab.net.cutouts import tighten
from trackswitch.lab.simulator import Scene
from trackswitch.lab.simulator.backdrop import Setting
from trackswitch.lab.simulator.camera import View
from trackswitch.lab.simulator.nuisances import NUISANCES
from trackswitch.lab.simulator.paint import Shape, clouds, rasterise, tint
from trackswitch.picture.frame import Frame
from trackswitch.picture.scene import Scene as LearntScene

SIZE = 384, 320
_VIEWS: list[View] = ["side", "oblique", "oblique", "overhead"]


def _scene(rng: np.random.Generator, **options: Any) -> Scene:
    seed, view, scale = int(rng.integers(1 << 30)), _VIEWS[rng.integers(4)], rng.uniform(0.08, 0.35)
    setting: Setting = "street" if seed % 2 else "square"
    return Scene(seed=seed, size=SIZE, view=view, setting=setting, scale=scale, poles=2, **options)


def simulated(rng: np.random.Generator) -> np.ndarray:
    return _scene(rng, noise=0).image(0)


def bad_night(rng: np.random.Generator) -> list[np.ndarray]:
    """BGR triples from an empty scene full of nuisances, with the background that the product learns from it."""
    nuisances = [name for name in NUISANCES if rng.random() < 0.8]
    light = rng.uniform(0.3, 1)
    scene = _scene(rng, rate=6, seconds=4, light=light, noise=rng.uniform(1, 4), nuisances=nuisances)
    seen, triples = LearntScene(SIZE), []
    for index, image in enumerate(scene.images()):
        seen.update(Frame.from_image(cv2.convertScaleAbs(image, alpha=light**-0.7), index / scene.rate), None)
        if index % 2:
            planes = [cv2.merge([y, v, u]) for y, u, v in (seen.picture, seen.background, seen.earlier)]
            triples.append(np.stack([cv2.cvtColor(merged, cv2.COLOR_YCrCb2BGR) for merged in planes]))
        seen.learn(np.empty((0, 4)))
    return triples


def _surface(views: list[np.ndarray], size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """A piece of a real view upside down or on its side, or a plain, mottled or striped material."""
    draw = rng.random()
    if draw < 0.55:
        view = np.rot90(views[rng.integers(len(views))], rng.choice([1, 2, 2, 3]))
        zoom = np.exp(rng.uniform(-0.5, 0.9, 2))
        warp = np.column_stack([np.diag(zoom), -rng.uniform(0, 250, 2) * zoom])
        piece = cv2.warpAffine(np.ascontiguousarray(view), warp, size, borderMode=cv2.BORDER_REFLECT)
        return cv2.transform(piece, np.diag(tint(rng, (0.7, 1.3), 0.3)))
    warp = np.column_stack([np.diag(np.exp(rng.uniform(-0.7, 1.2, 2))), rng.uniform(0, 256, 2)])
    levels = cv2.warpAffine(clouds(rng.choice([0.3, 0.6, 0.8])), warp, size, borderMode=cv2.BORDER_WRAP)
    levels = 1 + levels * rng.choice([0.02, 0.06, 0.15, 0.35])
    if draw > 0.85:
        angle, (y, x) = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)]), np.indices(size[::-1])
        levels *= 1 - rng.uniform(0.2, 0.7) * ((x * np.cos(angle) + y * np.sin(angle)) / rng.uniform(4, 30) % 1 < 0.3)
    return np.clip(levels[..., None] * tint(rng, (30, 230), float(rng.choice([0.15, 0.8]))), 0, 255).astype(np.uint8)


def collage(views: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Overlapping surfaces, large to small, with the upright edges of a built place."""
    image = _surface(views, SIZE, rng)
    for extent in np.geomspace(300, 14, rng.integers(4, 36)):
        width, height = np.clip(extent * np.exp(rng.normal(0, 0.6, 2)), 3, SIZE).astype(int).tolist()
        left, top = rng.integers(SIZE[0] - width + 1), rng.integers(SIZE[1] - height + 1)
        mask = np.full((height, width), 255, np.uint8)
        if rng.random() < 0.45:
            corners = rng.uniform(0, (width, height), (rng.integers(4, 14), 2)).astype(np.int32)
            mask = cv2.fillConvexPoly(mask * 0, cv2.convexHull(corners), 255)
        cv2.copyTo(_surface(views, (width, height), rng), mask, image[top : top + height, left : left + width])
    return cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 0.9))


def lump(scenery: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """BGRA of nothing in particular, such as a chair, a planter or a heap: a few patches of `scenery` or of paint."""
    pixels, spread = np.zeros((96, 96, 4), np.uint8), rng.uniform(8, 30, 2)
    for share in np.geomspace(1, 0.3, rng.integers(1, 6)):
        corners = 48 + spread * (rng.normal(0, 1 - share, 2) + share * rng.uniform(-1.5, 1.5, (rng.integers(4, 12), 2)))
        mask = cv2.fillConvexPoly(np.zeros((96, 96), np.uint8), cv2.convexHull(corners.astype(np.int32)), 1)
        (top, left), detail = rng.integers(200, size=2), rng.choice([0.15, 0.5, 1])
        paint = tint(rng, (15, float(rng.choice([70, 250]))), float(rng.choice([0.2, 0.9])))
        colours = detail * scenery[top : top + 96, left : left + 96] + (1 - detail) * paint
        pixels[mask > 0] = np.dstack([colours, 255 * mask])[mask > 0]
    return tighten(cv2.resize(pixels, (64, 64), interpolation=cv2.INTER_AREA))


def prop(rng: np.random.Generator) -> np.ndarray:
    """BGRA of a post, sign, bin, cone or tripod: upright, and about a person's size."""

    def slab(low: float, high: float, bottom: float, top: float, lean: float = 0) -> Shape:
        corners = np.array([(lean - bottom, low), (lean + bottom, low), (top, high), (-top, high)])
        return corners * (100, -100) + (128, 200), tint(
            rng, (15, float(rng.choice([90, 250]))), float(rng.choice([0.2, 0.9]))
        )

    post, width, kind = rng.uniform(0.012, 0.05), rng.uniform(0.07, 0.25), rng.integers(4)
    if kind == 0:
        shapes = [slab(0, 1.6, post, post), slab(0, rng.uniform(0.1, 0.5), post * 1.6, post * 1.4)]
    elif kind == 1:
        low = rng.uniform(0.4, 0.9)
        shapes = [slab(0, rng.uniform(1, 1.6), post, post), slab(low, low + rng.uniform(0.15, 0.5), width, width)]
    elif kind == 2:
        levels = np.sort([0, *rng.uniform(0.1, 0.9, 3)])
        widths = width * np.linspace(1, rng.uniform(0.1, 1.1), 4)
        shapes = [slab(levels[i], levels[i + 1], widths[i], widths[i + 1]) for i in range(3)]
    else:
        shapes = [slab(0, 0.8, 0.015, 0.015, lean) for lean in (-width, 0.03, width)] + [slab(0.75, 0.95, 0.08, 0.08)]
    return tighten(rasterise(shapes, (256, 256), rng.uniform(0.02, 0.2), int(rng.integers(1 << 16))).pixels)
