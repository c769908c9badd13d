"""Each layout, as a small ONNX file that answers with one known box when it is fed as that family is."""

from functools import partial

import numpy as np
import pytest

from support.detectors import BGR, BOX, CELLS, IMAGENET, RAW, SIDE, UNIT, blind, convolutional, save, yolov8, yolox
from support.tracking import ids, scored, track, two_walkers
from trackswitch import Frame, Pipeline, Tracking, TrackswitchError
from trackswitch_models.detector import DetectorModel

FRACTIONS = np.array([56, 48, 32, 48]) / SIDE


def end_to_end(path):
    out = np.zeros((1, 300, 6))
    out[0, 0] = 40, 24, 72, 72, 0.9, 2
    return save(path, [out], first_pixel=UNIT)


def detr(path):
    blank, boxes = np.zeros((1, 100, 92)), np.full((1, 100, 4), 0.1)
    blank[..., 91] = 10
    logits = blank.copy()
    logits[0, 5, 3], boxes[0, 5] = 15, FRACTIONS
    return save(path, [logits, boxes], [blank, boxes], first_pixel=IMAGENET)


def sigmoid_detr(path, classes, car, first_pixel, queries=300, order=("logits", "pred_boxes"), **options):
    blank, boxes = np.full((1, queries, classes), -6.0), np.full((1, queries, 4), 0.1)
    blank[..., -1] = -5  # as if it were "no object"
    logits = blank.copy()
    logits[0, 5, car], boxes[0, 5] = 3, FRACTIONS
    outputs, blanks = (
        [given if name in ("logits", "labels") else boxes for name in order] for given in (logits, blank)
    )
    return save(path, dict(zip(order, outputs, strict=True)), blanks, first_pixel, **options)


hugging_face_rt_detr = partial(sigmoid_detr, classes=80, car=2, first_pixel=UNIT)
deformable_detr = partial(sigmoid_detr, classes=91, car=3, first_pixel=IMAGENET)
rf_detr = partial(sigmoid_detr, classes=91, car=3, first_pixel=IMAGENET, order=("dets", "labels"))
one_class_detr = partial(sigmoid_detr, classes=1, car=0, first_pixel=IMAGENET, queries=100, names=["car"])
two_class_rt_detr = partial(sigmoid_detr, classes=2, car=1, first_pixel=UNIT, names=["pallet", "car"])


def ultralytics_rt_detr(path, picked=False):
    blank = np.full((1, 300, 6 if picked else 84), 0.01)
    blank[..., 5] = 0
    out = blank.copy()
    out[0, 5, :4] = FRACTIONS
    out[0, 5, [4, 5] if picked else 6] = (0.9, 2) if picked else 0.9
    return save(path, [out], [blank], UNIT)


def official_rt_detr(path, size=(SIDE, SIDE), other_class=0):
    """Also D-FINE. One box comes twice, as a car and as a truck."""
    labels, boxes, scores = np.full((1, 300), other_class), np.zeros((1, 300, 4)), np.zeros((1, 300))
    labels[0, :2], boxes[0, :2], scores[0, :2] = (2, 7), np.array([40, 24, 72, 72]) / SIDE, (0.9, 0.7)
    outputs = {"labels": labels, "boxes": boxes, "scores": scores}
    return save(path, outputs, [labels, boxes, scores * 0], UNIT, size=size, sized="boxes")


def decoded_yolo(path, objectness, first_pixel, name="output"):
    blank = np.zeros((1, CELLS, 85))
    blank[0, :, 0], blank[0, :, 4] = np.linspace(4, SIDE, CELLS), objectness
    out = blank.copy()
    out[0, 7, [0, 1, 2, 3, 4, 7]] = 56, 48, 32, 48, 1, 0.9
    return save(path, {name: out}, [blank], first_pixel)


def yolox_p6(path):
    out = np.zeros((1, CELLS + 4, 85))
    out[0, CELLS + 1, [0, 1, 2, 3, 4, 7]] = -0.125, 0.75, np.log(0.5), np.log(0.75), 0.95, 0.95
    return save(path, [out], first_pixel=RAW)


PADDED = {
    "YOLOX": yolox,
    "YOLOX, decoded": partial(decoded_yolo, objectness=0.01, first_pixel=RAW),
    "YOLOX P6": yolox_p6,
    "YOLOv6": partial(decoded_yolo, objectness=1, first_pixel=UNIT),
    "YOLOv6 0.1": partial(decoded_yolo, objectness=0.01, first_pixel=UNIT, name="outputs"),
    "YOLOv8": yolov8,
    "YOLOv8 P2": partial(yolov8, cells=32 * 32 + CELLS),
    "YOLOv8 P6": partial(yolov8, cells=CELLS + 4),
    "YOLOv8 with imgsz": partial(yolov8, size=("height", "width"), imgsz=[SIDE, SIDE]),
    "end-to-end": end_to_end,
}
STRETCHED = {
    "DETR": detr,
    "DETR of one class": one_class_detr,
    "Deformable DETR": deformable_detr,
    "RF-DETR": rf_detr,
    "RT-DETR": official_rt_detr,
    "RT-DETR, not square": partial(official_rt_detr, size=(96, 160)),
    "RT-DETR, Hugging Face": hugging_face_rt_detr,
    "RT-DETR, Hugging Face, of two classes": two_class_rt_detr,
    "RT-DETR, Ultralytics": ultralytics_rt_detr,
    "RT-DETR, Ultralytics, with class numbers": partial(ultralytics_rt_detr, picked=True),
}


def last_tracks(live=False, **settings):
    pipeline = Pipeline(Tracking(tracker="detector", **settings), live=live)
    image = np.full((192, 256, 3), BGR, np.uint8)
    tracks = [pipeline.process(Frame.from_image(image, step / 2)).tracks.tracks for step in range(4)]
    pipeline.close()
    return tracks[-1]


@pytest.mark.parametrize("name", PADDED | STRETCHED)
def test_each_layout_gives_its_box_in_source_pixels(name, tmp_path):
    (found,) = last_tracks(detector=(PADDED | STRETCHED)[name](tmp_path / "model.onnx"))
    assert found.label == "vehicle"
    assert found.box == pytest.approx(np.multiply(BOX, (2, 2 if name in PADDED else 1.5) * 2), abs=1)


def test_a_free_input_gets_a_size_that_suits_the_model(tmp_path):
    free = {"size": ("height", "width")}
    assert DetectorModel(hugging_face_rt_detr(tmp_path / "a.onnx", **free)).fit(800, 600) == (640, 640)
    assert DetectorModel(deformable_detr(tmp_path / "b.onnx", **free)).fit(800, 600) == (640, 480)
    wide = yolov8(tmp_path / "c.onnx", cells=21 * 2 * 4, imgsz=[64, 128], **free)
    assert DetectorModel(wide).fit(800, 400) == (128, 64)


def test_an_rf_detr_may_give_a_box_larger_than_a_blank_picture(tmp_path):
    boxes = np.full((1, 300, 4), 0.3)
    boxes[0, 0, 2] = 2.5
    model = save(tmp_path / "model.onnx", {"dets": boxes, "labels": np.full((1, 300, 91), -6.0)})
    assert DetectorModel(model).layout.name == "RF-DETR"


def test_class_numbers_beyond_cocos_need_names(tmp_path):
    model = official_rt_detr(tmp_path / "model.onnx", other_class=300)
    with pytest.raises(TrackswitchError, match="set detector_names"):
        DetectorModel(model)
    (found,) = last_tracks(detector=model, detector_names=tuple(f"thing{index}" for index in range(366)))
    assert found.label == "thing2"


@pytest.mark.parametrize("size", [(72, 128), (250, 40), (200, 300)])
def test_a_convolutional_model_runs_at_any_size(size, tmp_path):
    path, image = convolutional(tmp_path / "model.onnx"), np.zeros((*size, 3), np.uint8)
    image[48:64, 16:32] = 255
    model = DetectorModel(path, any_size=True)
    corners, scores = model.detect(image)
    assert (model.stride, DetectorModel(path).stride) == (32, None)
    assert corners[scores.argmax()] == pytest.approx((16, 48, 32, 64), abs=0.1)


@pytest.mark.parametrize(
    "make", [partial(convolutional, flat=(256, 64, 16)), partial(convolutional, flipped=True), yolox, detr]
)
def test_a_model_that_is_tied_to_its_size_keeps_it(make, tmp_path):
    path, image = make(tmp_path / "model.onnx"), np.full((72, 128, 3), BGR, np.uint8)
    model = DetectorModel(path, any_size=True)
    assert model.stride is None
    np.testing.assert_array_equal(model.detect(image)[0], DetectorModel(path).detect(image)[0])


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


def test_a_blind_detector_costs_no_track_and_is_dropped(tmp_path):
    scene = two_walkers()
    analyses = track(scene, detector=blind(tmp_path / "blind.onnx"))
    assert ids(analyses) == {1, 2}
    assert scored(scene, analyses).hota > scored(scene, track(scene, tracker="net")).hota - 3
    assert not any("detector" in analysis.tracks.tracker for analysis in analyses[40:])
    assert [a.quality for a in analyses if a.quality][-1].predicted["detector"] < 0.4


def test_a_blind_detector_on_its_own_is_not_reliable_though_the_picture_is_good(tmp_path):
    analyses = track(two_walkers(), tracker="detector", detector=blind(tmp_path / "blind.onnx"))
    assert not any(analysis.tracks.reliable for analysis in analyses[45:])
    assert [a.quality for a in analyses if a.quality][-1].predicted["detector"] < 0.3
