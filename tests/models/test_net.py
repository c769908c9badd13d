import json

import cv2
import numpy as np
import onnx
import pytest

from trackswitch.lab.net.boxes import iou
from trackswitch.lab.simulator import Scene, Vehicle, Walker
from trackswitch_kernels.net import merge_boxes, net_input
from trackswitch_models.errors import ModelError
from trackswitch_models.net import FORMAT, SHIPPED, Net, cells, decode


@pytest.fixture(scope="module")
def net():
    return Net()


def yuv(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb).transpose(2, 0, 1)[[0, 2, 1]]


@pytest.mark.parametrize("shape", [(2, 2), (32, 64), (34, 70)])
def test_the_input_is_as_its_docstring_says(shape):
    pictures = np.random.default_rng(0).integers(256, size=(3, 3, *shape), dtype=np.uint8)
    out = np.full((8, shape[0] // 2, shape[1] // 2), np.nan, np.float32)
    net_input(*pictures, out)

    def squash(value, knee):
        return 3 * value / (abs(value) + knee)

    blocks = pictures.reshape(3, 3, shape[0] // 2, 2, shape[1] // 2, 2).astype(float)
    (y, u, v), background, previous = blocks.mean((3, 5))
    expected = [
        (y - 128) / 64,
        squash(-np.diff(blocks[0, 0].mean(1), axis=2)[..., 0], 24),
        squash(-np.diff(blocks[0, 0].mean(3), axis=1)[:, 0], 24),
        squash(u - 128, 48),
        squash(v - 128, 48),
        squash(y - background[0], 32),
        squash(abs(u - background[1]) + abs(v - background[2]), 24),
        squash(y - previous[0], 32),
    ]
    assert out == pytest.approx(np.array(expected), abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_merging_is_greedy_suppression_with_a_weighted_vote(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, 30, (60, 2))
    columns = corners, corners + rng.uniform(20, 30, (60, 2)), np.sort(rng.uniform(0.1, 1, 60))[::-1], np.arange(60)
    left = rows = np.column_stack(columns).astype(np.float32)
    expected = []
    while len(left):
        overlaps = iou(left[:1], left)[0]
        voters = left[overlaps > 0.6]
        expected.append([*np.average(voters[:, :4], 0, voters[:, 4] ** 2), *left[0, 4:]])
        left = left[overlaps <= 0.5]
    assert merge_boxes(rows, 0.5, 0.6) == pytest.approx(np.array(expected), abs=1e-3)


def test_decoding_clips_boxes_and_drops_weak_or_empty_ones():
    output = np.full((6, len(cells(64, 96))), -9, np.float32)
    output[:, 13] = 20, 5, 10, 30, -9, 0  # the fine cell centred on (12, 12)
    output[:, 96 + 11] = 8, 8, 30, 8, 2, -9  # the coarse cell centred on (88, 24)
    output[:, 40] = 5, 5, 5, 5, -3, -9
    output[:, 60] = 5, 5, -5, 5, 3, -9
    expected = [[80, 16, 96, 32, 0.881, 0], [0, 7, 22, 42, 0.5, 1]]
    assert decode(output, 64, 96) == pytest.approx(np.array(expected), abs=1e-3)


@pytest.mark.parametrize("size", [(384, 288), (448, 256)])
@pytest.mark.parametrize("ghosts", [False, True])
def test_it_finds_and_names_people_and_a_car_and_not_their_ghosts(net, size, ghosts):
    actors = [
        Walker([(0, 0.1, 0.9), (3, 0.4, 0.9)]),
        Walker([(0, 0.9, 0.8), (3, 0.65, 0.85)]),
        Vehicle([(0, 0.2, 0.5), (3, 0.75, 0.5)]),
    ]
    scene, empty = Scene(actors, seed=11, size=size), Scene(seed=11, size=size)
    found = net.detect(yuv(scene.image(60)), yuv((scene if ghosts else empty).image(0)), yuv(scene.image(56)))
    truth, sure = scene.boxes(60), found[found[:, 4] > 0.4]
    overlaps = iou(np.hstack([truth[:, 1:3], truth[:, 1:3] + truth[:, 3:5]]), sure)
    assert found.dtype == np.float32
    assert len(sure) == 3
    assert (overlaps.max(1) > 0.6).all()
    assert sure[overlaps.argmax(1), 5].tolist() == [0, 0, 1]


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_picture_holds_nothing(net, level):
    blank = np.full((3, 64, 96), 128, np.uint8)
    blank[0] = level
    assert (net.detect(blank, blank, blank)[:, 4] < 0.2).all()


@pytest.mark.parametrize(
    ("shapes", "dtype"),
    [([(3, 64, 70)] * 3, np.uint8), ([(3, 64, 64), (3, 32, 64), (3, 64, 64)], np.uint8), ([(3, 64, 64)] * 3, float)],
)
def test_pictures_that_do_not_fit_are_refused(net, shapes, dtype):
    with pytest.raises(ValueError, match="multiples of 32"):
        net.detect(*(np.zeros(shape, dtype) for shape in shapes))


def test_a_model_of_another_format_is_refused(tmp_path):
    model = onnx.load(SHIPPED)
    onnx.helper.set_model_props(model, {"format": "trackswitch-net/2"})
    onnx.save(model, tmp_path / "later.onnx")
    with pytest.raises(ModelError, match=r"later\.onnx.*trackswitch-net/2"):
        Net(path=tmp_path / "later.onnx")


def test_the_card_describes_the_shipped_model(net):
    card = json.loads(SHIPPED.with_suffix(".json").read_text())
    assert (card["format"], card["sha256"]) == (FORMAT, net.digest)
    assert SHIPPED.stat().st_size < 2_000_000
