import shutil

import cv2
import numpy as np
import pytest

from support.lab_sequences import SIZE, picture, write_sequence
from trackswitch.errors import TrackswitchError
from trackswitch.lab import labels
from trackswitch.lab.distortions.folders import write_video
from trackswitch.lab.sequence import open_sequence


@pytest.fixture
def clip(tmp_path):
    return write_sequence(tmp_path / "yard", frames=6)


@pytest.mark.parametrize("part", [".", "img1", "gt/gt.txt"])
def test_a_sequence_opens_from_any_of_its_parts(clip, part):
    sequence = open_sequence(clip / part)
    assert (sequence.name, sequence.rate, sequence.size, sequence.length) == ("yard", 30, SIZE, 6)
    assert np.array_equal(list(sequence.images())[2], picture(3))
    assert [(frame.number, frame.pts) for frame in sequence.head(2).frames()] == [(1, 0), (2, 1 / 30)]
    assert len(sequence.head(2).labels) == 2


def test_labels_may_lie_among_the_images(clip):
    (clip / "gt/gt.txt").rename(clip / "img1/boxes.csv")
    (clip / "img1/README.txt").write_text("Filmed in the yard.")
    assert open_sequence(clip / "img1").length == 6


def test_videos_that_share_a_folder_are_paired_by_name(clip, tmp_path):
    source, folder = open_sequence(clip), tmp_path / "loose"
    folder.mkdir()
    for name, frames in (("gate", 3), ("door", 5)):
        write_video(folder / f"{name}.mp4", source, source.head(frames).images())
        np.savetxt(folder / f"{name}.txt", source.head(frames).labels)
    assert len(open_sequence(folder / "gate.mp4").labels) == 3
    assert (open_sequence(folder / "door.txt").name, open_sequence(folder / "door.txt").length) == ("door", 5)
    with pytest.raises(TrackswitchError, match=r"more than one label file \(door.txt, gate.txt\)"):
        open_sequence(folder)


def test_caviar_downloads_in_one_folder_are_paired_by_the_name_in_the_labels(clip, tmp_path):
    source = open_sequence(clip)
    for name, file, width in (("Walk1", "wk1gt.xml", 8), ("Browse1", "br1gt.xml", 9)):
        write_video(tmp_path / f"{name}.mp4", source, source.images())
        box = f'<object id="0"><box xc="9" yc="9" w="{width}" h="9"/></object>'
        text = f'<dataset name="{name}"><frame number="0"><objectlist>{box}</objectlist></frame></dataset>'
        (tmp_path / file).write_text(text)
    assert open_sequence(tmp_path / "Walk1.mp4").labels[0, 4] == 8
    assert open_sequence(tmp_path / "br1gt.xml").name == "Browse1"


def test_a_missing_part_is_named(clip):
    shutil.rmtree(clip / "img1")
    with pytest.raises(TrackswitchError, match="no video or image folder"):
        open_sequence(clip)
    shutil.rmtree(clip / "gt")
    with pytest.raises(TrackswitchError, match="no label file"):
        open_sequence(clip)


def test_labels_of_a_longer_video_are_refused(clip):
    (clip / "gt/gt.txt").write_text("60,1,1,1,5,5\n")
    with pytest.raises(TrackswitchError, match=r"goes on to frame 60, but .* ends at 6"):
        open_sequence(clip)


def test_otb_labels_must_cover_the_clip_unless_otb_says_where_they_start(tmp_path, monkeypatch):
    clip = write_sequence(tmp_path / "David", frames=6, single=True)
    (clip / "groundtruth_rect.txt").write_text("1,1,5,5\n" * 4)
    with pytest.raises(TrackswitchError, match=r"has 4 lines and .* has 6 frames"):
        open_sequence(clip)
    monkeypatch.setitem(labels.OTB_FIRST_FRAMES, ("David", 4), 3)
    assert np.array_equal(list(open_sequence(clip).images()), [picture(frame) for frame in (3, 4, 5, 6)])


@pytest.mark.parametrize("exported_pictures", [False, True])
def test_a_cvat_job_is_cut_to_its_frames(clip, exported_pictures):
    shutil.rmtree(clip / "gt")
    span = "<start_frame>2</start_frame><stop_frame>4</stop_frame><frame_filter>step=2</frame_filter>"
    boxes = "".join(f'<box frame="{frame}" xtl="{frame}" ytl="0" xbr="9" ybr="9"/>' for frame in (2, 4))
    text = f'<annotations><meta><job>{span}</job></meta><track id="0">{boxes}</track></annotations>'
    (clip / "annotations.xml").write_text(text)
    for frame in (1, 2, 4, 6) if exported_pictures else ():
        (clip / f"img1/000{frame}.png").unlink()
    sequence = open_sequence(clip)
    assert np.array_equal(list(sequence.images()), [picture(3), picture(5)])
    assert sequence.labels[:, [0, 2]].tolist() == [[1, 3], [2, 5]]


def test_a_change_of_size_is_refused(clip):
    cv2.imwrite(str(clip / "img1/0004.png"), picture(4, (200, 100)))
    with pytest.raises(TrackswitchError, match="changes size at frame 4"):
        list(open_sequence(clip).images())


def test_the_fingerprint_follows_contents_and_not_place(clip, tmp_path):
    copy = shutil.copytree(clip, tmp_path / "elsewhere/yard")
    assert open_sequence(copy).fingerprint() == open_sequence(clip).fingerprint()
    cv2.imwrite(str(copy / "img1/0004.png"), picture(5))
    assert open_sequence(copy).fingerprint() != open_sequence(clip).fingerprint()


def test_caviar_opens_as_published(footage):
    sequence = open_sequence(footage / "as-published/OneLeaveShop1cor")
    assert (sequence.name, sequence.length, len(sequence.labels)) == ("OneLeaveShop1cor", 295, 1401)
