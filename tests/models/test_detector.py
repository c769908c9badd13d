"""Each layout, as a small ONNX file that answers with one known box when it is fed as that family is."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from support.tracking import events, track, two_walkers
from trackswitch import Frame, Pipeline, Tracking, TrackswitchError
from trackswitch.messages import Switch

SIDE, CELLS = 128, 16 * 16 + 8 * 8 + 4 * 4
BOX = (40.0, 24.0, 32.0, 48.0)
"""Left, top, width and height in the model's input."""
BGR = (40, 90, 200)


def save(path, outputs, blank=None, first_pixel=None, names=None):
    """With `first_pixel`, it gives `outputs` only for that value in the first channel, and `blank` otherwise."""
    tensors = {"corner": np.zeros((1, 4), np.int64), "wanted": np.float32([first_pixel or 0])}
    tensors["slack"] = np.float32([abs(first_pixel) * 0.05 if first_pixel else np.inf])
    nodes = [
        helper.make_node("GatherND", ["images", "corner"], ["pixel"]),
        helper.make_node("Sub", ["pixel", "wanted"], ["error"]),
        helper.make_node("Abs", ["error"], ["distance"]),
        helper.make_node("Less", ["distance", "slack"], ["right"]),
    ]
    for i, output in enumerate(outputs):
        tensors |= {f"yes{i}": np.float32(output), f"no{i}": np.float32(blank[i] if blank else output * 0)}
        nodes.append(helper.make_node("Where", ["right", f"yes{i}", f"no{i}"], [f"out{i}"]))
    graph = helper.make_graph(
        nodes,
        "detector",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, SIDE, SIDE])],
        [helper.make_tensor_value_info(f"out{i}", TensorProto.FLOAT, None) for i in range(len(outputs))],
        [numpy_helper.from_array(value, name) for name, value in tensors.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    if names:
        helper.set_model_props(model, {"names": repr(dict(enumerate(names)))})
    onnx.save(model, path)
    return str(path)


def yolox(path, coco_class=2):
    out = np.zeros((1, CELLS, 85))
    out[0, 256 + 2 * 8 + 3, [0, 1, 2, 3, 4, 5 + coco_class]] = 0.5, 1, np.log(2), np.log(3), 0.95, 0.95
    return save(path, [out], first_pixel=40)


def yolov8(path, classes=80, coco_class=2, names=None):
    out = np.zeros((1, 4 + classes, CELLS))
    out[0, [0, 1, 2, 3, 4 + coco_class], 7] = 56, 48, 32, 48, 0.9
    out[0, [0, 1, 2, 3, 4 + coco_class], 8] = 57, 48, 32, 48, 0.8  # for suppression to remove
    return save(path, [out], first_pixel=200 / 255, names=names)


def end_to_end(path):
    out = np.zeros((1, 300, 6))
    out[0, 0] = 40, 24, 72, 72, 0.9, 2
    return save(path, [out], first_pixel=200 / 255)


def detr(path):
    blank, boxes = np.zeros((1, 100, 92)), np.full((1, 100, 4), 0.1)
    blank[..., 91] = 10
    logits = blank.copy()
    logits[0, 5, 3], boxes[0, 5] = 15, np.array([56, 48, 32, 48]) / SIDE
    return save(path, [logits, boxes], [blank, boxes], first_pixel=(200 - 123.675) / 58.395)


def last_tracks(live=False, **settings):
    pipeline, image = (
        Pipeline(Tracking(tracker="detector", **settings), live=live),
        np.full((256, 256, 3), BGR, np.uint8),
    )
    tracks = [pipeline.process(Frame.from_image(image, step / 2)).tracks.tracks for step in range(4)]
    pipeline.close()
    return tracks[-1]


@pytest.mark.parametrize("make", [yolox, yolov8, end_to_end, detr])
def test_each_layout_gives_its_box_in_source_pixels(make, tmp_path):
    (found,) = last_tracks(detector=make(tmp_path / "model.onnx"))
    assert found.label == "vehicle"
    assert found.box == pytest.approx(np.multiply(BOX, 2), abs=1)


def test_live_it_runs_on_its_own_thread(tmp_path):
    assert len(last_tracks(live=True, detector=yolox(tmp_path / "model.onnx"))) == 1


def test_class_names_and_the_filter(tmp_path):
    dog, car = yolox(tmp_path / "dog.onnx", 16), yolox(tmp_path / "car.onnx")
    own = yolov8(tmp_path / "own.onnx", 2, 1, ["pallet", "forklift"])
    assert not last_tracks(detector=dog)
    assert [t.label for t in last_tracks(detector=dog, classes=("dog",))] == ["dog"]
    assert [t.label for t in last_tracks(detector=car, classes=("car",))] == ["car"]
    assert [t.label for t in last_tracks(detector=own)] == ["forklift"]
    assert [t.label for t in last_tracks(detector=own, detector_names=("a", "b"))] == ["b"]
    assert not last_tracks(detector=own, classes=("pallet",))
    with pytest.raises(TrackswitchError, match="2 classes, but 3 names"):
        last_tracks(detector=own, detector_names=("a", "b", "c"))


def test_auto_keeps_a_detector_whose_classes_the_net_lacks(tmp_path):
    own = yolov8(tmp_path / "own.onnx", 2, 1, ["pallet", "forklift"])
    assert all("detector" in name for name in Pipeline(Tracking(detector=own)).trackers)


@pytest.mark.parametrize("shapes", [[(1, 1000)], [(1, 3 * CELLS, 85)], [(1, 300, 80), (1, 300, 4)]])
def test_other_layouts_are_refused_by_their_shapes(shapes, tmp_path):
    with pytest.raises(TrackswitchError) as refusal:
        last_tracks(detector=save(tmp_path / "model.onnx", [np.zeros(shape) for shape in shapes]))
    assert all(str(shape) in str(refusal.value) for shape in shapes)


def test_a_blind_detector_costs_nothing_and_is_dropped(tmp_path):
    scene, blind = two_walkers(), save(tmp_path / "blind.onnx", [np.zeros((1, CELLS, 85))])
    analyses = track(scene, detector=blind)
    assert [a.tracks.tracks for a in analyses] == [a.tracks.tracks for a in track(scene)]
    assert [switch.to for switch in events(analyses, Switch)] == ["net"]
    assert [a.quality for a in analyses if a.quality][-1].predicted["detector"] < 0.4


def test_a_blind_detector_on_its_own_is_not_reliable_though_the_picture_is_good(tmp_path):
    blind = save(tmp_path / "blind.onnx", [np.zeros((1, CELLS, 85))])
    analyses = track(two_walkers(), tracker="detector", detector=blind)
    assert not any(analysis.tracks.reliable for analysis in analyses[45:])
    assert [a.quality for a in analyses if a.quality][-1].predicted["detector"] < 0.3
