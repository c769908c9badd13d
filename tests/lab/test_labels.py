import contextlib
import os

import numpy as np
import pytest

from trackswitch.errors import TrackswitchError
from trackswitch.lab.labels import MAX_BYTES, read_labels, read_tracks

CLEAN = "1,1,10.5,20,30,40,1,1,1\n1,2,50,60,7,8,0,3,1\n2,1,11.25,20,30,40,1,1,1\n"
ROWS = [[float(value) for value in line.split(",")] for line in CLEAN.splitlines()]
HEADER = "frame,id,bb_left,bb_top,bb_width,bb_height,conf,class,visibility\n"
CVML = """<?xml version="1.0" encoding="UTF-8"?><dataset name="a">
<frame number="0"><objectlist><object id="0"><box h="100" w="57" xc="114" yc="234"/></object></objectlist>
<grouplist><group id="0"><box h="9" w="9" xc="9" yc="9"/></group></grouplist></frame>
<frame number="1"><objectlist/></frame></dataset>"""
CVAT = """<annotations><version>1.1</version><meta><task><frame_filter></frame_filter></task></meta>
<track id="0" label="Car">
<box frame="0" outside="0" occluded="1" xtl="10" ytl="20" xbr="40" ybr="60"/>
<box frame="1" outside="0" xtl="10" ytl="20" xbr="40" ybr="60"><attribute name="ignored">true</attribute></box>
<box frame="2" outside="1" xtl="10" ytl="20" xbr="40" ybr="60"/></track>
<track id="1" label="forklift"><box frame="4" outside="0" xtl="10" ytl="20" xbr="40" ybr="60" rotation="90"/></track>
</annotations>"""


@pytest.fixture
def read(tmp_path):
    def from_text(text, reader=read_labels):
        path = tmp_path / "gt.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return reader(path)

    return from_text


SAVED = {
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "semicolons": CLEAN.replace(",", ";"),
    "comma and space": CLEAN.replace(",", ", "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "separators that change": CLEAN.replace(",", "\t", 8),
    "header": HEADER + CLEAN,
    "header with spaces": "Frame number;Track ID;Left (px);Top;Width;Height;a;b;c\n" + CLEAN.replace(",", ";"),
    "title and comments": "Labels for camera 2\n\n# " + HEADER + CLEAN + "# the end\n",
    "windows": "\ufeff" + (HEADER + CLEAN).replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,,,,,,,\n \n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "columns moved": "id,frame,x1,y1,x2,y2,class,ignore\n1,1,10.5,20,40.5,60,1,0\n2,1,50,60,57,68,3,1\n"
    "1,2,11.25,20,41.25,60,1,0\n",
    "a column of notes": HEADER.replace("\n", ",note\n") + CLEAN.replace("\n", ",checked\n"),
    "three decimals after a comma": CLEAN.replace(",", ";").replace(".25", ",250").replace(".", ","),
    "class names": HEADER + "1,1,10.5,20,30,40,1,person,1\n1,2,50,60,7,8,0,Car,1\n2,1,11.25,20,30,40,1,person,1\n",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_text_reads_alike_however_it_was_saved(read, text):
    assert read(text).rows.tolist() == ROWS


BROKEN = {
    "line 2: 'x' is not a number": "1,1,1,1,5,5\n2,1,x,1,5,5\n",
    "line 1: 'l0' is not a number": "1,1,l0,1,5,5\n2,1,1,1,5,5\n",
    "line 3: it has 4 values, where line 1 has 6": "1,1,1,1,5,5\n\n2,1,1,1\n",
    "line 2: a value is missing": "1,1,1,1,5,5\n2,1,,1,5,5\n",
    "line 1: it has 5 values": "1,1,1,5,5\n",
    "line 1: the frame is 0, but frames are numbered from 1": "0,1,1,1,5,5\n",
    "line 1: the frame 1.5 is not a whole number": "1.5,1,1,1,5,5\n",
    "line 3: the id 4 appears twice in frame 1": "1,4,1,1,5,5\n2,4,1,1,5,5\n1,4,9,9,5,5\n",
    "line 2: .* detections, not tracks": "1,-1,1,1,5,5\n1,-1,9,9,5,5\n",
    "line 1: a value is NaN": "1,1,nan,1,5,5\n",
    "line 1: .* negative width": "1,1,1,1,-5,5\n",
    "line 1: the mark in '1,234' may be for decimals or for thousands": "1;1;1,234;1;5;5\n",
    "line 1: .* names no column 'height'": "id,frame,x,y,w,tallness\n1,1,1,1,5,5\n",
    "line 1: expected rows of numbers": "Dear reader,\nhere are no labels.\n",
    "line 1: the mark in '1.234'": "1;1;1.234;1,5;5;5\n",
    "line 1: '#DIV/0!' is not a number": "#DIV/0!,1,5,5\n1,1,5,5\n",
    "line 2: a value is NaN": "1,1,5,5\nNaN,1,5,5\n",
    "holds no boxes": HEADER,
    "not UTF-8": CLEAN.encode("utf-16"),
    "line 4: broken XML": CVML[:-5],
    "line 2: <box> has no xc": CVML.replace('xc="114"', ""),
    "line 3: xbr='4o' in <box> is not a number": CVAT.replace('"40"', '"4o"'),
    "line 1: .*CVAT for video": '<annotations><image id="0"/></annotations>',
    "line 4: this box is outside the frames": CVAT.replace("<frame_filter>", "<frame_filter>step=4"),
    "line 1: <frame_filter> holds 'odd'": CVAT.replace("<frame_filter>", "<frame_filter>odd"),
    "line 6: the tracks are of several tasks": CVAT.replace('<track id="1"', '<track task_id="2" id="1"'),
    "line 1: <html> starts neither": "<html></html>",
    "line 1: XML entities": '<!DOCTYPE a [<!ENTITY b "c">]><dataset>&b;</dataset>',
}


@pytest.mark.parametrize(("message", "text"), BROKEN.items(), ids=BROKEN)
def test_a_broken_file_is_refused_by_name_line_and_cause(read, message, text):
    with pytest.raises(TrackswitchError, match=f"gt.txt.*{message}"):
        read(text)


def test_a_tracker_may_have_found_nothing(read):
    assert read("", read_tracks).rows.shape == (0, 9)


def test_world_coordinates_of_mot15_are_no_class(read):
    assert read("1,1,1,1,5,5,1,7,2.5,0\n").rows[0, 7] == -1
    assert read("1,1,1,1,5,5,1,3,-1,-1\n").rows[0, 7] == 3


def test_otb_numbers_its_lines_and_skips_frames_without_the_target(read):
    labels = read("1,2,3,4\n\nNaN,NaN,NaN,NaN\n0,0,0,0\n5\t6\t7\t8\n0 0 0 0\n")
    assert labels.rows[:, :6].tolist() == [[1, 1, 1, 2, 3, 4], [4, 1, 5, 6, 7, 8]]
    assert labels.target_frames == 5


def test_cvml_counts_objects_and_not_groups(read):
    assert read("\ufeff\n" + CVML).rows.tolist() == [[1, 1, 86.5, 185, 57, 100, 1, 1, 1]]


def test_cvat(read):
    expected = [[1, 1, 11, 21, 30, 40, 1, 3, 1], [2, 1, 11, 21, 30, 40, 0, 3, 1], [5, 2, 6, 26, 40, 30, 1, -1, 1]]
    np.testing.assert_allclose(read(CVAT).rows, expected)


def test_cvats_mot_export_names_its_own_classes(read, tmp_path):
    (tmp_path / "labels.txt").write_text("bus\npeople\ndog\n")
    assert read("".join(f"1,{n},1,1,5,5,1,{n},1\n" for n in (1, 2, 3))).rows[:, 7].tolist() == [3, 1, -1]


def test_caviar_as_published_equals_its_mot_rows(footage):
    published = read_labels(footage / "as-published/OneLeaveShop1cor/cols1gt.xml").rows
    assert published.tolist() == read_labels(footage / "test/OneLeaveShop1cor/gt/gt.txt").rows.tolist()


def test_an_oversized_file_is_refused(tmp_path):
    (path := tmp_path / "gt.txt").write_text(CLEAN)
    os.truncate(path, MAX_BYTES + 1)
    with pytest.raises(TrackswitchError, match="above the limit of 128 MiB"):
        read_labels(path)


@pytest.mark.parametrize("text", [HEADER + CLEAN, "1,2,3,4\n5,6,7,8\n", CVML, CVAT], ids=["mot", "otb", "cvml", "cvat"])
def test_damage_never_gives_another_kind_of_error(read, text):
    rng, alphabet = np.random.default_rng(1), np.frombuffer(b"0159.,;-e \t\n\r\"'#<>/=x\xff", np.uint8)
    for _ in range(300):
        data = np.frombuffer(text.encode(), np.uint8).copy()
        data[rng.integers(len(data), size=3)] = rng.choice(alphabet, 3)
        with contextlib.suppress(TrackswitchError):
            assert np.isfinite(read(data[: rng.integers(len(data) * 3)].tobytes()).rows[:, :8]).all()
