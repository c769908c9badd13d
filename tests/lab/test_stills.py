import cv2
import numpy as np
import pytest

from support.painted import FLOOR, patches
from trackswitch import TrackswitchError
from trackswitch.lab.labels.rows import BOX, CLASS, FLAG, FRAME, PERSON, VEHICLE
from trackswitch.lab.net.photos import Photo
from trackswitch.lab.training import stills

BOXES = np.array([[60, 80, 120, 220, 0, 1], [200, 100, 340, 180, 1, 1], [20, 20, 28, 36, 0, 1]], float)


def photo():
    """Of odd sides. A red mark is in the middle of each of the two large objects."""
    image = FLOOR[:287, :383].copy()
    for x, y in ((BOXES[:2, :2] + BOXES[:2, 2:4]) / 2).astype(int):
        image[y - 5 : y + 5, x - 5 : x + 5] = 30, 30, 220
    return Photo("street", image, BOXES)


def test_the_labels_follow_the_objects_as_they_sway():
    sequence = stills.animated(photo(), np.random.default_rng(2))
    images, middles = list(sequence.images()), []
    assert {image.shape for image in images} == {(286, 382, 3)}
    assert len(images) == sequence.length
    for number, image in enumerate(images, 1):
        rows = sequence.labels[sequence.labels[:, FRAME] == number]
        assert rows[:, [FLAG, CLASS]].tolist() == [[1, PERSON], [1, VEHICLE], [0, PERSON]]
        left, _, width, _ = rows[:2, BOX].T
        middles.append(np.sort(patches(image[..., 2] > 180)[:, [0, 2]].mean(1)))
        assert middles[-1] == pytest.approx(left - 1 + width / 2, abs=1)
    assert np.ptp(middles, axis=0).max() > 10
    np.testing.assert_array_equal(images, list(sequence.images()))


def test_only_photographs_that_the_net_never_sees_are_used(tmp_path):
    names = [f"p{number}" for number in range(60)]
    (tmp_path / "images").mkdir()
    for name in names:
        cv2.imwrite(tmp_path / f"images/{name}.png", FLOOR[:100, :100])
    header = "image,left,top,width,height,class,counted\n"
    (tmp_path / "boxes.csv").write_text(header + "".join(f"{name},10,10,20,60,1,1\n" for name in names))
    chosen = stills.unseen_photos(tmp_path)
    assert 0 < len(chosen) < 10
    assert all(photo.unseen for photo in chosen)
    (tmp_path / "boxes.csv").write_text(header)
    with pytest.raises(TrackswitchError, match="too few photographs"):
        stills.unseen_photos(tmp_path)
