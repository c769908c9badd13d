"""The robustness paper's figure 2: how much each level of compression, gain and noise changes the picture."""

import math
from statistics import fmean

import cv2

from benchmarks.experiments.robustness import CLIPS
from benchmarks.experiments.setting import Setting, markdown
from trackswitch.lab.bench.report import level_text
from trackswitch.lab.distortions.versions import FAMILIES, Version, distort
from trackswitch.lab.sequence import Sequence, open_sequence

FRAMES = 30
MEASURED = ("crf", "gain", "noise")


def luma_psnr(source: Sequence, version: Version) -> float:
    """In decibels, from the mean squared error of all frames."""
    pairs = zip(source.images(), distort(source, version).images(), strict=True)
    lumas = ([cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in pair] for pair in pairs)
    return 10 * math.log10(255**2 / fmean(cv2.norm(a, b, cv2.NORM_L2SQR) / a.size for a, b in lumas))


def run(setting: Setting) -> str:
    clips = [open_sequence(setting.footage / "single-object" / name).head(setting.frames or FRAMES) for name in CLIPS]
    tables = []
    with setting.figure("levels", len(MEASURED), same_scale=True) as panels:
        for panel, name in zip(panels, MEASURED, strict=True):
            family = FAMILIES[name]
            labels = list(map(level_text, family.levels))
            psnr = {clip.name: [luma_psnr(clip, Version(name, level)) for level in family.levels] for clip in clips}
            for clip, values in psnr.items():
                panel.plot(labels, values, "o-", label=clip)
            panel.set(title=family.title, xlabel=family.measure)
            panel.tick_params("x", labelrotation=60)
            tables.append(markdown([name, *labels], ([clip, *values] for clip, values in psnr.items())))
        panels[0].set_ylabel("luma PSNR, dB")
    return "\n".join(tables)
