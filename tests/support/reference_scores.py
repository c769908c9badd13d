"""TrackEval's own MOTChallenge reader, preprocessing and metrics."""

import numpy as np
from trackeval.datasets import MotChallenge2DBox
from trackeval.metrics import CLEAR, HOTA, Identity


def trackeval_scores(truth, tracks, folder, benchmark="MOT15"):
    """Under the names and on the scale of `trackswitch.lab.scoring.Scores`. MOT15 has no distractors."""
    for path, rows in ((folder / "truth/clip/gt/gt.txt", truth), (folder / "tracks/ours/data/clip.txt", tracks)):
        path.parent.mkdir(parents=True)
        np.savetxt(path, rows, delimiter=",", fmt="%.17g")
    quiet = {"PRINT_CONFIG": False}
    places = {"GT_FOLDER": str(folder / "truth"), "TRACKERS_FOLDER": str(folder / "tracks"), "SKIP_SPLIT_FOL": True}
    length = int(max(truth[:, 0].max(), tracks[:, 0].max()))
    dataset = MotChallenge2DBox(quiet | places | {"BENCHMARK": benchmark, "SEQ_INFO": {"clip": length}})
    data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("ours", "clip"), "pedestrian")
    hota, clear = HOTA().eval_sequence(data), CLEAR(dict(quiet)).eval_sequence(data)
    return {
        "hota": 100 * hota["HOTA"].mean(),
        "deta": 100 * hota["DetA"].mean(),
        "assa": 100 * hota["AssA"].mean(),
        "idf1": 100 * Identity(dict(quiet)).eval_sequence(data)["IDF1"],
        "mota": 100 * clear["MOTA"],
        "f": 100 * clear["CLR_F1"],
        "matches": clear["CLR_TP"],
        "id_switches": clear["IDSW"],
    }
