"""The families of distortion, and any version of a sequence made as it is read, with labels that follow."""

import math
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import numpy as np
from numpy.random import Generator

from trackswitch.errors import TrackswitchError
from trackswitch.lab.distortions import codec, images
from trackswitch.lab.labels.rows import FRAME, HEIGHT, LEFT, TOP, WIDTH
from trackswitch.lab.sequence import Sequence

Images = Iterator[np.ndarray]
Effect = Callable[[Sequence, float, Generator], Images]


@dataclass(frozen=True)
class Family:
    title: str
    measure: str
    """What a level is."""
    levels: tuple[float, ...]
    limits: tuple[float, float]
    """The least and greatest level that may be asked for."""
    neutral: float
    """The level that would change nothing."""
    effect: Effect


def _each(change: Callable[[np.ndarray, float], np.ndarray]) -> Effect:
    return lambda source, level, _: (change(image, level) for image in source.images())


def _each_random(change: Callable[[np.ndarray, float, Generator], np.ndarray]) -> Effect:
    return lambda source, level, rng: (change(image, level, rng) for image in source.images())


def _compress(source: Sequence, crf: float, _: Generator) -> Images:
    return codec.compress(source.images(), source.rate, crf)


def _lose_packets(source: Sequence, loss: float, rng: Generator) -> Images:
    return codec.lose_packets(source.images(), source.rate, loss, rng)


def _drop_frames(source: Sequence, fraction: float, _: Generator) -> Images:
    kept = set(kept_frames(source.length, fraction).tolist())
    return (image for number, image in enumerate(source.images(), 1) if number in kept)


_TENTHS = tuple(n / 10 for n in range(9, 0, -1))
_GAINS = tuple(1.2**k for k in range(-5, 6) if k)
_SIGMAS = tuple(0.6**k for k in range(10, 0, -1))
_DENSITIES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4)
_LOSSES = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1)
FAMILIES = {
    "crf": Family("H.264 compression", "constant rate factor", tuple(range(5, 51, 5)), (1, 51), 0, _compress),
    "gain": Family("Gain", "brightness factor", _GAINS, (0.01, 100), 1, _each(images.gain)),
    "size": Family("Resolution", "fraction of width and height", _TENTHS, (0.01, 1), 1, _each(images.resize)),
    "noise": Family("Gaussian noise", "sigma, of full scale", _SIGMAS, (0, 2), 0, _each_random(images.gaussian_noise)),
    "rate": Family("Frame rate", "fraction of frames kept", _TENTHS, (0.01, 1), 1, _drop_frames),
    "speckle": Family("Salt and pepper", "density", _DENSITIES, (0, 1), 0, _each_random(images.salt_and_pepper)),
    "defocus": Family("Defocus", "radius in pixels", (1, 2, 3, 5, 8, 12), (0, 200), 0, _each(images.defocus)),
    "motion": Family("Motion blur", "length in pixels", (3, 5, 9, 15, 25, 41), (0, 400), 0, _each(images.motion_blur)),
    "night": Family("Night", "light left", (0.7, 0.5, 0.3, 0.2, 0.1, 0.05), (0, 1), 1, _each_random(images.night)),
    "fog": Family("Fog", "optical depth", (0.25, 0.5, 1, 1.5, 2, 3), (0, 10), 0, _each(images.fog)),
    "rain": Family("Rain", "amount", (0.1, 0.25, 0.5, 1, 1.5, 2), (0, 5), 0, _each_random(images.rain)),
    "loss": Family("Packet loss", "fraction of packets lost", _LOSSES, (0, 1), 0, _lose_packets),
}
PAPER_FAMILIES = ("crf", "gain", "size", "noise", "rate")
"""Their usual levels are the robustness paper's 48 versions."""


@dataclass(frozen=True)
class Version:
    family: str
    level: float

    @property
    def name(self) -> str:
        return self.family if self == REFERENCE else f"{self.family}-{self.level:.4g}"


REFERENCE = Version("reference", 0)


def parse_versions(words: Iterable[str]) -> list[Version]:
    """Each word is `paper`, `all`, a family at its usual levels, or a family at others, as in `noise=0.05,0.1`."""
    groups = {"paper": PAPER_FAMILIES, "all": tuple(FAMILIES)}
    parts = [part for word in words for part in ([word] if "=" in word else word.split(","))]
    versions = [version for part in parts for spec in groups.get(part, [part]) for version in _parse(spec)]
    return list({version.name: version for version in versions}.values())


def _parse(spec: str) -> Iterator[Version]:
    name, _, given = spec.partition("=")
    if name not in FAMILIES:
        raise TrackswitchError(f"there is no distortion {name!r}: choose from paper, all, {', '.join(FAMILIES)}")
    family = FAMILIES[name]
    low, high = family.limits
    try:
        levels = [float(level) for level in given.split(",")] if given else family.levels
    except ValueError:
        raise TrackswitchError(f"{spec}: levels are numbers with commas between, as in noise=0.05,0.1") from None
    for level in levels:
        if not low <= level <= high:
            raise TrackswitchError(f"{name}={level:g}: the level ({family.measure}) must be from {low:g} to {high:g}")
        usual = (known for known in family.levels if math.isclose(known, level, rel_tol=1e-3))
        yield Version(name, float(next(usual, level)))  # a usual level may be given as its name prints it


def distort(source: Sequence, version: Version, seed: int = 0) -> Sequence:
    """`source` under `version`. Nothing is stored: each pass makes the same pictures again."""
    if version == REFERENCE:
        return source
    result = replace(source, read=partial(_read, source, version, seed))
    if version.family == "size":
        size, labels = images.scaled_size(source.size, version.level), source.labels.copy()
        scale = np.divide(size, source.size)
        labels[:, [LEFT, TOP]] = (labels[:, [LEFT, TOP]] - 1) * scale + 1
        labels[:, [WIDTH, HEIGHT]] *= scale
        return replace(result, size=size, labels=labels)
    if version.family == "rate":
        kept = kept_frames(source.length, version.level)
        labels = source.labels[np.isin(source.labels[:, FRAME], kept)]
        labels[:, FRAME] = np.searchsorted(kept, labels[:, FRAME]) + 1
        return replace(result, rate=source.rate * version.level, length=len(kept), labels=labels)
    return result


def kept_frames(length: int, fraction: float) -> np.ndarray:
    """The numbers of the frames left at `fraction` of the rate: the latest one at each tick of the slower clock."""
    ratio = Fraction(fraction).limit_denominator(10_000)
    return np.arange(math.ceil(length * ratio)) * ratio.denominator // ratio.numerator + 1


def _read(source: Sequence, version: Version, seed: int) -> Images:
    rng = np.random.default_rng([seed, zlib.crc32(f"{source.name}/{version.name}".encode(errors="replace"))])
    return FAMILIES[version.family].effect(source, version.level, rng)
