import shutil
from pathlib import Path

import cv2
import pytest

import trackswitch_models
from support.clips import picture
from trackswitch.cli.options import TrackingOptions
from trackswitch.cli.track import command
from trackswitch.errors import TrackswitchError


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clip/img1").mkdir(parents=True)
    for index in (1, 2):
        cv2.imwrite(f"clip/img1/{index}.jpg", picture(index))
    Path("clip/seqinfo.ini").write_text("[Sequence]\nframeRate=5\n")
    shutil.copytree(Path(trackswitch_models.__file__).parent / "shipped/default", "selector")
    Path("soft").symlink_to("clip/img1/1.jpg")
    Path("hard").hardlink_to("clip/img1/2.jpg")


@pytest.mark.parametrize("option", ["out", "messages"])
@pytest.mark.parametrize(
    "target", ["clip/img1/2.jpg", "clip/seqinfo.ini", "selector/card.json", "selector/cc.onnx", "soft", "hard"]
)
def test_no_output_takes_the_place_of_an_input(site, option, target):
    before, outputs = Path(target).read_bytes(), {"out": Path("rows.txt"), option: Path(target)}
    with pytest.raises(TrackswitchError, match="it is also an input"):
        command(Path("clip"), **outputs, tracking=TrackingOptions(selector="selector"))
    assert Path(target).read_bytes() == before


def test_an_earlier_output_beside_the_images_is_replaced(site):
    (rows := Path("clip/img1/rows.txt")).write_text("earlier")
    command(Path("clip"), out=rows, tracking=TrackingOptions(tracker="cc"))
    assert "earlier" not in rows.read_text()
