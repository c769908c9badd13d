import av
import numpy as np
import pytest

from trackswitch.lab.simulator import Scene, Vehicle, Walker, random_scene

SMALL = {"size": (192, 144), "rate": 5, "seconds": 2}


def test_a_seed_fixes_every_pixel_whatever_the_order_of_drawing():
    options = {**SMALL, "people": 4, "vehicles": 2, "nuisances": ["rain", "insects", "headlights"]}
    first, second = random_scene(3, **options), random_scene(3, **options)
    assert np.array_equal(list(first.images())[7], second.image(7))
    assert np.array_equal(first.truth(), second.truth())
    assert not np.array_equal(first.image(7), random_scene(4, **options).image(7))


@pytest.mark.parametrize("view", ["side", "oblique", "overhead"])
@pytest.mark.parametrize("actor", [Walker, Vehicle])
def test_a_box_is_the_extent_of_what_is_drawn(view, actor):
    options = {"view": view, "size": (320, 240), "noise": 0, "scale": 0.2}
    scene, empty = Scene([actor([(0, 0.4, 0.6), (2, 0.6, 0.65)])], **options), Scene(**options)
    scene.backdrop.shade = 0
    rows, columns = np.nonzero((scene.image(20) != empty.image(20)).any(2))
    ((_, left, top, width, height, counted, label),) = scene.boxes(20)
    drawn = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    assert drawn == pytest.approx([left, top, left + width, top + height], abs=1.6)
    assert (counted, label) == (1, 3 if actor is Vehicle else 1)


def test_a_walker_keeps_to_its_path_and_its_times():
    scene = Scene([Walker([(1, 0.2, 0.7), (3, 0.7, 0.7), (4, 0.7, 0.7)])], size=(320, 240), rate=10, seconds=5)
    truth = scene.truth()
    assert (truth[0, 0], truth[-1, 0]) == (11, 41)
    feet = np.column_stack([truth[:, 2] + truth[:, 4] / 2, truth[:, 3] + truth[:, 5]]) / (320, 240)
    assert feet[[0, -1]] == pytest.approx(np.array([[0.2, 0.7], [0.7, 0.7]]), abs=0.03)
    assert np.array_equal(truth[-1, 2:6], truth[-6, 2:6])


def test_a_path_must_move_forward_in_time():
    with pytest.raises(ValueError, match="rising times"):
        Scene([Walker([(1, 0.2, 0.7), (1, 0.7, 0.7)])], **SMALL)


@pytest.mark.parametrize("view", ["side", "oblique", "overhead"])
def test_a_scene_can_start_empty(view):
    options = {"view": view, "people": 6, "vehicles": 2, "size": (160, 120), "rate": 1, "seconds": 15}
    assert len(random_scene(1, **options).boxes(0))
    assert random_scene(1, present_at_start=False, **options).truth()[0, 0] > 1


@pytest.mark.parametrize("nuisance", ["rain", "insects", "headlights"])
def test_nuisances_show_and_are_not_objects(nuisance):
    scene, calm = Scene(nuisances=[nuisance], **SMALL), Scene(**SMALL)
    assert max(abs(a.astype(int) - b).max() for a, b in zip(scene.images(), calm.images(), strict=True)) > 40
    assert scene.truth().shape == (0, 9)


@pytest.mark.parametrize("size", [(192, 144), (161, 99)])
def test_a_sequence_folder_holds_the_pictures_and_the_truth(tmp_path, size):
    scene = random_scene(2, size=size, rate=12.5, seconds=0.8)
    folder = scene.write_sequence(tmp_path / "square", effect=lambda image, _: image // 2)
    with av.open(str(folder / "video.mp4")) as container:
        assert container.streams.video[0].average_rate == 12.5
        images = [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
    assert len(images) == 10
    assert abs(images[9].astype(int) - scene.image(9) // 2).mean() < 4
    assert np.loadtxt(folder / "gt" / "gt.txt", delimiter=",") == pytest.approx(scene.truth(), abs=0.006)
    assert "seqLength=10" in (folder / "seqinfo.ini").read_text()
