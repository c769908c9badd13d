import av
import cv2
import numpy as np
import pytest

from support.lab_sequences import Red, write_sequence
from trackswitch.errors import TrackswitchError
from trackswitch.lab.distortions import images
from trackswitch.lab.distortions.folders import write_versions
from trackswitch.lab.distortions.versions import FAMILIES, Version, distort, parse_versions
from trackswitch.lab.scoring import score_target
from trackswitch.lab.sequence import open_sequence

GREY = np.full((300, 300, 3), 128, np.uint8)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_sequence(tmp_path_factory.mktemp("source") / "yard")


def luma_psnr(source, version):
    both = (np.vstack(list(one.images())) for one in (source, distort(source, version)))
    return cv2.PSNR(*(cv2.cvtColor(stack, cv2.COLOR_BGR2GRAY) for stack in both))


def test_the_papers_48_versions():
    versions = parse_versions(["paper"])
    counts = [
        sum(version.family == family for version in versions) for family in ("crf", "gain", "size", "noise", "rate")
    ]
    assert (counts, len({version.name for version in versions})) == ([10, 10, 9, 10, 9], 48)


def test_noise_runs_from_12_to_48_db(footage):
    source = open_sequence(footage / "single-object/Lemming").head(3)
    assert luma_psnr(source, Version("noise", 0.6)) == pytest.approx(12, abs=1)
    assert luma_psnr(source, Version("noise", 0.6**10)) == pytest.approx(48, abs=1)


def test_gaussian_noise_is_white_normal_and_of_the_stated_size():
    noise = images.gaussian_noise(GREY, 0.1, np.random.default_rng(0)) - 128.0
    assert (noise.mean(), noise.std()) == pytest.approx((0, 25.5), abs=0.2)
    assert (abs(noise) > 51.5).mean() == pytest.approx(0.0434, abs=0.003)
    assert abs(np.corrcoef(noise[..., 0].ravel(), noise[..., 1].ravel())[0, 1]) < 0.02


def test_salt_and_pepper_hits_each_channel_alone():
    noisy = images.salt_and_pepper(GREY, 0.2, np.random.default_rng(0))
    assert [(noisy == value).mean() for value in (0, 128, 255)] == pytest.approx([0.1, 0.8, 0.1], abs=0.005)
    assert (noisy != 128).any(2).mean() == pytest.approx(1 - 0.8**3, abs=0.01)
    assert np.array_equal(images.salt_and_pepper(GREY, 0, np.random.default_rng(0)), GREY)


def test_blurs_spread_a_point_as_far_as_stated():
    point = np.zeros((41, 41), np.uint8)
    point[20, 20] = 255
    assert cv2.boundingRect(images.defocus(point, 3)) == (17, 17, 7, 7)
    assert cv2.boundingRect(images.motion_blur(point, 9)) == (16, 20, 9, 1)
    assert cv2.boundingRect(images.motion_blur(point, 9, np.pi / 2)) == (20, 16, 1, 9)


@pytest.mark.parametrize("family", ["crf", "noise", "speckle", "defocus", "motion", "night", "fog", "rain", "loss"])
def test_harsher_levels_do_more_damage(clip, family):
    source, levels = open_sequence(clip), FAMILIES[family].levels
    mild, harsh = (
        luma_psnr(source, Version(family, level)) for level in (levels[0], 0.3 if family == "loss" else levels[-1])
    )
    assert mild > harsh + 3


@pytest.mark.parametrize("family", ["noise", "speckle", "night", "rain", "loss"])
def test_the_seed_decides_the_pictures(clip, family):
    source, version = open_sequence(clip), Version(family, 0.3)
    first, again, other = (np.array(list(distort(source, version, seed).images())) for seed in (1, 1, 2))
    assert len(first) == source.length
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("version", parse_versions(["rate", "size=0.9,0.5"]), ids=lambda version: version.name)
def test_labels_follow_the_size_and_the_frames_kept(clip, version):
    result = distort(open_sequence(clip), version)
    found = [[n, 1, *np.add(Red().update(image), (1, 1, 0, 0))] for n, image in enumerate(result.images(), 1)]
    assert len(found) == len(result.labels) == result.length
    if version.family == "rate":
        assert (result.length, result.rate) == pytest.approx((20 * version.level, 30 * version.level))
    assert score_target(result.labels, found).mean_overlap > (99.9 if version.family == "rate" else 90)


@pytest.mark.parametrize(("single", "size"), [(False, (160, 120)), (True, (161, 119))])
def test_written_versions_hold_exactly_what_the_benchmark_sees(tmp_path, single, size):
    source = open_sequence(write_sequence(tmp_path / "yard", 8, single, size))
    versions = [Version(name, family.levels[3]) for name, family in FAMILIES.items()]
    for version, folder in zip(versions, write_versions(source, versions, tmp_path / "out", 3, 2), strict=True):
        written, made = open_sequence(folder), distort(source, version, 3)
        assert np.array_equal(list(written.images()), list(made.images())), version
        np.testing.assert_allclose(written.labels, made.labels, atol=1e-4)
        assert (written.rate, written.single) == (pytest.approx(made.rate), single)


def test_the_command_writes_48_folders_keeps_them_and_overwrites_nothing(cli, clip, tmp_path):
    words = "distort", clip, "--out", tmp_path, "--frames", 4
    assert len(cli(*words).stdout.splitlines()) == len(list(tmp_path.iterdir())) == 48
    video = tmp_path / "yard.crf-35/video.mp4"
    with av.open(video) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.format.name) == ("h264", "yuv420p")
    assert b"crf=35.0" in video.read_bytes()
    written = video.stat().st_mtime_ns
    assert cli(*words).returncode == 0
    refused = cli(*words, "--seed", 1)
    assert (refused.returncode, "another seed" in refused.stderr) == (2, True)
    assert video.stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("word", "message"),
    [("snow", "no distortion 'snow'"), ("crf=60", "from 1 to 51"), ("noise=a", "levels are numbers")],
)
def test_a_bad_version_is_refused(word, message):
    with pytest.raises(TrackswitchError, match=message):
        parse_versions([word])
