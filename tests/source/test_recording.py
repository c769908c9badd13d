import subprocess
import wave

import av
import cv2
import numpy as np
import pytest

from support.clips import picture, write_clip
from support.rtsp import need
from trackswitch.errors import TrackswitchError
from trackswitch.source.recording import DEFAULT_RATE, DamagedError, Recording


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "size", "extra"),
    [
        ("a.mp4", "libx264", "yuv420p", (160, 120), {}),
        ("b frames: 100%d.mkv", "libx264", "yuv420p", (160, 120), {"bf": 3}),
        ("a.avi", "libx264", "yuv420p", (160, 120), {"bf": 3}),
        ("bare.h264", "libx264", "yuv420p", (160, 120), {}),
        ("a.flv", "libx264", "yuv420p", (160, 120), {}),
        ("odd.mp4", "libx264", "yuv444p", (161, 119), {}),
        ("grey.mp4", "libx264", "gray", (160, 120), {}),
        ("a.ts", "libx265", "yuv420p", (160, 120), {}),
        ("odd.avi", "mjpeg", "yuvj420p", (161, 119), {}),
        ("a.mpg", "mpeg2video", "yuv420p", (160, 120), {"bf": 2}),
    ],
)
def test_every_frame_comes_out_in_order(tmp_path, name, codec, pixels, size, extra):
    recording = Recording(write_clip(tmp_path / name, codec, size, 30, 25, pixels, **extra))
    times = []
    for index, frame in enumerate(recording):
        assert (frame.number, frame.suspect) == (index + 1, False)
        assert np.abs(frame.y - cv2.cvtColor(picture(index, size), cv2.COLOR_BGR2GRAY).astype(int)).mean() < 4
        times.append(frame.pts)
    assert (len(times), times[0], recording.rate) == (30, 0, 25)
    assert np.diff(times).min() > 0
    assert times[-1] == pytest.approx(29 / 25, abs=0.15)
    assert [image.shape for image in recording.images()] == [(size[1], size[0], 3)] * 30


def test_a_variable_rate_is_kept(tmp_path):
    clip = write_clip(tmp_path / "a.mkv", frames=5, stamps=[500, 600, 640, 9000, 9100])
    assert [frame.pts for frame in Recording(clip)] == [0, 0.1, 0.14, 8.5, 8.6]


def test_a_rotation_is_applied(tmp_path):
    with av.open(write_clip(tmp_path / "a.mp4", frames=10)) as source, av.open(tmp_path / "b.mp4", "w") as turned:
        stream = turned.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(90)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                turned.mux(packet)
    recording, upright = Recording(tmp_path / "b.mp4"), np.rot90(picture(9)).astype(int)
    assert np.abs(list(recording)[-1].to_bgr() - upright).mean() < 6
    assert np.abs(list(recording.images())[-1] - upright).mean() < 6


def test_images_are_read_in_natural_order_at_the_stated_rate(tmp_path):
    folder = tmp_path / "img1"
    folder.mkdir()
    for level, name in enumerate(["f1.png", "f2.JPG", "F10.bmp", "f100.png"]):
        cv2.imwrite(str(folder / name), np.full((33, 47) if level % 2 else (33, 47, 3), level * 50, np.uint8))
    (folder / "._f1.png").write_text("left by a Mac")
    assert Recording(folder).rate == DEFAULT_RATE
    (tmp_path / "seqinfo.ini").write_text("\ufeff[Sequence]\r\nframeRate = 5\r\n")
    assert [(round(f.y.mean()), f.pts) for f in Recording(folder)] == [(0, 0), (50, 0.2), (100, 0.4), (150, 0.6)]
    assert Recording(tmp_path).length == 4
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=0\n")
    with pytest.raises(TrackswitchError, match="frameRate must be above 0"):
        Recording(folder)


def test_a_truncated_image_is_named(tmp_path):
    whole = cv2.imencode(".jpg", picture(9))[1].tobytes()
    (tmp_path / "1.jpg").write_bytes(whole)
    (tmp_path / "2.jpg").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(DamagedError, match=r"2\.jpg: the image is truncated"):
        list(Recording(tmp_path))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.mp4", None, "No such file"),
        ("empty.mp4", b"", "empty"),
        ("notes.txt", b"1,2,3,4\n" * 5000, "not a video"),
        ("notes.mp4", b"hello\n" * 500, "not a video"),
        ("notes.jpg", b"hello\n" * 500, "not a video"),
        ("noise.h264", np.random.default_rng(0).bytes(5000), "not a video"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_video_is_refused(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(TrackswitchError, match=f"{name}: .*{cause}"):
        list(Recording(tmp_path / name))


def test_sound_is_not_video(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    with pytest.raises(TrackswitchError, match="no video stream"):
        Recording(tmp_path / "a.wav")


@pytest.mark.parametrize(
    ("name", "muxer"),
    [("a.mp4", {}), ("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {}), ("a.flv", {})],
)
def test_a_truncated_file_is_not_taken_for_a_whole_one(tmp_path, name, muxer):
    clip = write_clip(tmp_path / name, frames=80, muxer=muxer)
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 2 // 3])
    with pytest.raises(TrackswitchError, match=r"truncated|cut short"):
        list(Recording(clip))


@pytest.mark.parametrize(
    ("name", "command", "frames"),
    [
        ("long_sound.mkv", "-i a.mp4 -f lavfi -i sine=d=15 -c:a mp2 -c:v copy", 40),
        ("copied.avi", "-i a.mp4 -c copy", 40),
        ("fragments.mp4", "-i a.mp4 -c copy -movflags frag_keyframe+empty_moov", 40),
        ("trimmed.mp4", "-ss 1.5 -i a.mp4 -c copy", 25),
    ],
)
def test_a_whole_file_is_not_taken_for_a_truncated_one(tmp_path, name, command, frames):
    need("ffmpeg")
    write_clip(tmp_path / "a.mp4")
    subprocess.run(["ffmpeg", "-v", "error", *command.split(), name], cwd=tmp_path, check=True)
    recording = Recording(tmp_path / name)
    assert (sum(1 for _ in recording), recording.length or frames, recording.rate) == (frames, frames, 10)


def test_damage_is_reported_after_the_frames_that_survive_it(tmp_path):
    clip = write_clip(tmp_path / "a.mp4")
    with av.open(clip) as container:
        place = [packet.pos for packet in container.demux()][14]
    with clip.open("r+b") as file:
        file.seek(place)
        file.write(b"\xff" * 8)
    suspect = []
    with pytest.raises(DamagedError, match="damaged near frame 15"):
        suspect.extend(frame.suspect for frame in Recording(clip))
    assert suspect == [False] * 14 + [True] * 5 + [False] * 20


def test_a_picture_above_8k_is_refused_before_it_is_decoded(tmp_path):
    (tmp_path / "huge.y4m").write_text("YUV4MPEG2 W10000 H8000 F25:1 C420\nFRAME\n")
    with pytest.raises(TrackswitchError, match="10000x8000, above the limit of 8K"):
        Recording(tmp_path / "huge.y4m")


def test_caviar_as_published(footage):
    (clip,) = (footage / "as-published").rglob("*.mpg")
    times = [frame.pts for frame in Recording(clip)]
    assert len(times) > 200
    assert np.median(np.diff(times)) == pytest.approx(0.04)


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    need("ffmpeg")
    tags = ["-metadata", b"title=Cam\xe9ra \xff", "-metadata:s:v", b"title=T\xfcr"]
    command = ["ffmpeg", "-v", "error", "-i", write_clip(tmp_path / "a.mp4"), "-c", "copy", *tags, tmp_path / "b.mkv"]
    subprocess.run(command, check=True)
    assert sum(1 for _ in Recording(tmp_path / "b.mkv")) == 40
