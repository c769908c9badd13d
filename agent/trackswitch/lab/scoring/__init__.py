"""Tracks scored against labels. It imports only numpy, so that `trackswitch eval` starts quickly."""

from trackswitch.lab.scoring.metrics import FrameCounts, Scores, frame_counts, score
from trackswitch.lab.scoring.single import TargetScores, score_target

__all__ = ["FrameCounts", "Scores", "TargetScores", "frame_counts", "score", "score_target"]
