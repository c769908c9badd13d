"""Every way for a camera to fail, side by side and with the default timeouts."""

import contextlib
import itertools
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from support.clips import write_clip
from support.daemons import DaemonProcess, Recorder, cheapest
from support.proxy import Proxy
from support.rtsp import MediaServer, wait_until
from support.web_camera import WebCamera

NAMED_WITHIN_S = 10
RESUMED_WITHIN_S = 10 + 1  # the clips have a key frame every second
EVERY_FRAME = {"healthy", "b_frames", "variable_rate", "h264_loses_packets"}
"""The rest are analysed less often, to leave the box idle enough that nothing need be dropped."""
MUTE = [f"mute{number}" for number in range(9)]


class Site:
    """The servers, the cameras' addresses, and what is done to each camera."""

    def __init__(self, folder, stack):
        self.folder, self.keep, self.sources, self.proxies = folder, stack.enter_context, {}, {}
        self.clip = write_clip(folder / "h264.mp4")
        self.hevc = write_clip(folder / "h265.mp4", "libx265", (192, 144))
        self.main = self.keep(MediaServer(folder))
        self.plain = self.main.publish("plain", self.clip)
        self.heard, self.timings = None, {}

    def proxy(self, camera, path="plain"):
        self.proxies[camera] = self.keep(Proxy(self.main.port))
        self.sources[camera] = self.proxies[camera].url(path)
        return self.proxies[camera]

    def relay(self, camera, url=None, **options):
        server = self.keep(MediaServer(self.folder, relays={"plain": url or self.plain}, **options))
        self.sources[camera] = server.url("plain")
        return server

    def with_sound(self, name, *options):
        sound = ["-f", "lavfi", "-i", "sine=d=4:r=8000", "-c:v", "copy", "-c:a", "aac", *options]
        subprocess.run(["ffmpeg", "-v", "error", "-i", self.clip, *sound, self.folder / name], check=True)
        return self.folder / name

    def outage(self, camera, begin, end, reasons, lasting_s=8):
        """Long enough for the pause between attempts to reach its cap."""
        if begin:
            self.heard.wait_for_frames(camera, 5)
            began = time.monotonic()
            begin()
        else:
            began = self.heard.wait("status", camera)[0]
        named, status = self.heard.wait("status", camera, lambda s: s.state == "lost" and s.reason in reasons, began)
        assert named - began < NAMED_WITHIN_S
        assert status.detail
        assert not status.reliable
        time.sleep(lasting_s)
        end()
        ended = time.monotonic()
        resumed = self.heard.wait("tracks", camera, after=ended)[0]
        assert resumed - ended < RESUMED_WITHIN_S
        self.heard.wait("status", camera, lambda s: s.state == "live", ended)
        self.heard.wait("tracks", camera, lambda t: t.tracks, ended)
        self.timings[camera] = f"{status.reason}: named in {named - began:.1f} s, back in {resumed - ended:.1f} s"

    def steady(self, camera, seconds=6):
        """It gives tracks on a clock that keeps real time, and was never lost."""
        self.heard.wait_for_frames(camera, 8)
        began = time.monotonic()
        self.heard.wait("tracks", camera, after=began + seconds)
        tracks = self.heard.of("tracks", camera, began)
        assert tracks[-1].pts - tracks[0].pts == pytest.approx(tracks[-1].time - tracks[0].time, abs=1.5)
        assert "lost" not in [status.state for status in self.heard.of("status", camera, began)]
        self.heard.wait("tracks", camera, lambda t: t.tracks, began)
        return tracks


GROUPS = {"outages": {}, "changes": {}, "carriers": {}}
"""Each group shares a daemon. All in one would overload a busy machine, and then frames are rightly dropped."""


def case(group):
    """A case sets its camera up, yields, and then plays out while the daemon runs."""
    return lambda function: GROUPS[group].setdefault(function.__name__, function)


def without_video(channel, packet):
    return None if channel == 0 else packet


@case("outages")
def killed(site, name):
    server = site.relay(name)
    yield
    site.outage(name, server.kill, server.start, {"disconnected", "refused"})


@case("outages")
def frozen(site, name):
    server = site.relay(name)
    yield
    site.outage(name, server.freeze, server.thaw, {"stalled"})


@case("outages")
def down_at_start(site, name):
    server = site.relay(name)
    server.kill()
    yield
    site.outage(name, None, server.start, {"refused"})


@case("outages")
def never_answers(site, name):
    proxy = site.proxy(name)
    proxy.mute = True
    yield
    site.outage(name, None, lambda: setattr(proxy, "mute", False), {"timeout"})


@case("outages")
def silent_after_handshake(site, name):
    proxy = site.proxy(name)
    passing, proxy.edit = proxy.edit, lambda *_: None
    yield
    site.outage(name, None, lambda: setattr(proxy, "edit", passing), {"no_video"})


@case("outages")
def link_cut(site, name):
    proxy = site.proxy(name)
    yield
    site.outage(name, proxy.cut, lambda: None, {"stalled"}, lasting_s=0)


@case("outages")
def only_sound(site, name):
    site.sources[name] = site.main.publish(name, site.with_sound("sound.mp4", "-vn"))
    yield
    site.outage(name, None, lambda: site.main.publish(name, site.clip), {"no_video"})


@case("outages")
def video_stops_and_sound_goes_on(site, name):
    site.main.publish(name, site.with_sound("both.mp4"))
    proxy = site.proxy(name, name)
    passing = proxy.edit
    yield
    site.outage(
        name, lambda: setattr(proxy, "edit", without_video), lambda: setattr(proxy, "edit", passing), {"stalled"}
    )


@case("changes")
def size_changes_in_mid_stream(site, name):
    for part, size in (("small", (160, 120)), ("large", (320, 176))):
        write_clip(site.folder / f"{part}.ts", size=size)
    (site.folder / "sizes.txt").write_text("ffconcat version 1.0\nfile small.ts\nfile large.ts\n")
    subprocess.run(["ffmpeg", "-v", "error", "-i", "sizes.txt", "-c", "copy", "sizes.ts"], cwd=site.folder, check=True)
    site.sources[name] = site.main.publish(name, site.folder / "sizes.ts")
    yield
    assert {(t.width, t.height) for t in site.steady(name, 9)} == {(160, 120), (320, 176)}


@case("changes")
def codec_and_size_change_at_a_reconnect(site, name):
    site.sources[name] = site.main.publish(name, site.clip)
    yield
    begin, end = lambda: site.main.unpublish(name), lambda: site.main.publish(name, site.hevc)
    site.outage(name, begin, end, {"disconnected", "not_found"}, lasting_s=1)
    assert site.heard.of("tracks", name)[-1].width == 192


@case("changes")
def codec_changes_in_mid_stream(site, name):
    """The open session starts to carry H.265, and only a new one is told so."""
    proxy, tap = site.proxy(name), site.keep(Proxy(site.main.port))
    site.main.publish(name, site.hevc)
    payloads = []
    tap.edit = lambda channel, packet: (channel == 0 and payloads.append(packet[12:])) or packet
    other = site.keep(MediaServer(site.folder, relays={"plain": tap.url(name)}))
    yield
    wait_until(lambda: len(payloads) > 20, "H.265 packets")
    foreign, sessions = itertools.cycle(payloads[:]), proxy.connections

    def change():
        nonlocal sessions
        proxy.upstream, sessions = other.port, proxy.connections
        proxy.edit = lambda c, p: p[:12] + next(foreign) if c == 0 and proxy.connections == sessions else p

    site.outage(name, change, lambda: None, {"stalled", "undecodable"}, lasting_s=0)
    assert site.heard.of("tracks", name)[-1].width == 192


def restamped(change):
    def play(site, name):
        proxy, first = site.proxy(name), []

        def edit(channel, packet):
            if channel:
                return None  # sender reports would tell FFmpeg the true time
            first.append(int.from_bytes(packet[4:8]))
            stamp = first[0] + change((first[-1] - first[0]) % 2**32)
            return packet[:4] + (stamp % 2**32).to_bytes(4) + packet[8:]

        proxy.edit = edit
        yield
        site.steady(name, 8)

    return play


SECOND = 90_000
GROUPS["changes"]["stamps_jump_back"] = restamped(lambda ticks: ticks % (3 * SECOND))
GROUPS["changes"]["stamps_jump_ahead"] = restamped(lambda ticks: ticks + ticks // (3 * SECOND) * 3600 * SECOND)
GROUPS["changes"]["stamps_repeat"] = restamped(lambda ticks: ticks - ticks % (SECOND // 5))
GROUPS["changes"]["stamps_stall"] = restamped(lambda ticks: min(ticks, 2 * SECOND))


@case("changes")
def b_frames(site, name):
    site.sources[name] = site.main.publish(name, write_clip(site.folder / "b.mp4", bf=3, b_strategy=0))
    yield
    assert np.median(np.diff([t.pts for t in site.steady(name)])) == pytest.approx(0.1, abs=0.01)


@case("carriers")
def variable_rate(site, name):
    stamps = np.cumsum([0] + [50, 50, 250, 50, 100] * 8)[:40].tolist()
    site.sources[name] = site.main.publish(name, write_clip(site.folder / "v.mp4", stamps=stamps))
    yield
    tracks = site.steady(name)
    assert {0.05, 0.1, 0.25} <= set(np.diff([t.pts for t in tracks]).round(2))
    assert not any(t.suspect for t in tracks)


@case("carriers")
def only_udp(site, name):
    """Every other server here offers only TCP."""
    site.relay(name, transports=["udp"])
    yield
    site.steady(name)


@case("carriers")
def mjpeg_over_rtsp(site, name):
    clip = write_clip(site.folder / "m.avi", "mjpeg", pixels="yuvj420p", huffman="default", force_duplicated_matrix=1)
    site.sources[name] = site.main.publish(name, clip)
    yield
    site.steady(name)


@case("carriers")
def mjpeg_over_http(site, name):
    site.sources[name] = site.keep(WebCamera(size=(161, 119))).url + "/mjpeg"
    yield
    assert site.steady(name)[-1].width == 161


@case("carriers")
def flv_over_http(site, name):
    site.sources[name] = site.keep(WebCamera()).url + "/flv"
    yield
    site.steady(name)


def lossy(site, name, codec, fragment_type):
    """Drops the middle of every third frame that is large enough to have one."""
    lossless = {"qp": 1} if codec == "libx264" else {"crf": 1}
    site.main.publish(name, write_clip(site.folder / f"{name}.mp4", codec, (320, 240), **lossless))
    proxy, middles, lost = site.proxy(name, name), itertools.count(), []

    def edit(channel, packet):
        flags = packet[13 if codec == "libx264" else 14]
        if channel == 0 and fragment_type(packet[12]) and not flags & 0xC0 and next(middles) % 23 == 22:
            return lost.append(packet)
        return packet

    return lambda: setattr(proxy, "edit", edit), lost


@case("carriers")
def h264_loses_packets(site, name):
    begin, lost = lossy(site, name, "libx264", lambda header: header & 31 == 28)
    yield
    site.heard.wait_for_frames(name, 10)
    begin()
    site.heard.wait_for_frames(name, 120)
    tracks = site.heard.of("tracks", name)
    marked = {t.frame for t in tracks if t.suspect}
    clean_again = [
        b.pts for a, b in itertools.pairwise(tracks) if a.suspect and not b.suspect and b.frame == a.frame + 1
    ]
    assert lost
    assert len(clean_again) >= 2
    assert np.diff(clean_again) == pytest.approx(np.diff(clean_again).round(), abs=0.05), "only at key frames"
    assert not marked & {e.frame for e in site.heard.of("event", name) if type(e).__name__ == "TrackStart"}
    assert site.proxies[name].connections == 1


@case("carriers")
def h265_loses_packets(site, name):
    begin, lost = lossy(site, name, "libx265", lambda header: header >> 1 & 63 == 49)
    yield
    site.heard.wait_for_frames(name, 10)
    begin()
    site.steady(name, 10)
    assert lost
    assert site.proxies[name].connections == 1


@case("outages")
def nine_mute_cameras(site, name):
    proxy = site.keep(Proxy(site.main.port))
    proxy.mute = True
    site.sources |= {camera: proxy.url("plain") for camera in MUTE}
    yield
    for camera in MUTE:
        began = site.heard.wait("status", camera)[0]
        assert site.heard.wait("status", camera, lambda s: s.reason == "timeout")[0] - began < NAMED_WITHIN_S


@pytest.mark.parametrize("group", GROUPS)
def test_each_camera_recovers_by_itself_and_disturbs_no_other(tmp_path, subtests, group):
    with contextlib.ExitStack() as stack:
        site = Site(tmp_path, stack)
        plays = {name: play(site, name) for name, play in GROUPS[group].items()}
        for play in plays.values():
            next(play)
        site.sources["healthy"] = site.main.publish("healthy", write_clip(tmp_path / "slow.mp4", rate=2))
        cameras = {n: {"source": s, "max_fps": 100 if n in EVERY_FRAME else 3.4} for n, s in site.sources.items()}
        daemon = site.keep(DaemonProcess(tmp_path, config={"defaults": cheapest(tmp_path), "cameras": cameras}))
        site.heard = heard = site.keep(Recorder(daemon.endpoint, backlog=100_000))
        daemon.wait_until_ready()
        with ThreadPoolExecutor(len(plays)) as pool:
            outcomes = {name: pool.submit(list, play) for name, play in plays.items()}
        for name, outcome in outcomes.items():
            with subtests.test(name):
                outcome.result()
        print(*(f"{name}: {timing}" for name, timing in site.timings.items()), sep="\n")

        with subtests.test("nothing goes back"):
            for name in cameras:
                tracks = heard.of("tracks", name)
                assert all(a.frame < b.frame and a.pts < b.pts for a, b in itertools.pairwise(tracks)), name
                started = [e.id for e in heard.of("event", name) if type(e).__name__ == "TrackStart"]
                assert len(started) == len(set(started)), name
        with subtests.test("the healthy camera misses nothing"):
            heard.wait("tracks", "healthy", lambda tracks: tracks.frame > 16)  # the others may recover sooner
            frames = [t.frame for t in heard.of("tracks", "healthy")][4:]  # past the start of the others
            assert len(frames) > 10
            assert frames == list(range(frames[0], frames[-1] + 1))
            assert "lost" not in [status.state for status in heard.of("status", "healthy")]
        status, seconds = daemon.terminate()
        assert (status, seconds < 5) == (0, True)
        assert "Traceback" not in daemon.output


def test_sigterm_ends_it_cleanly_whatever_its_cameras_are_stuck_in(tmp_path):
    with contextlib.ExitStack() as stack:
        site = Site(tmp_path, stack)
        frozen_server, killed_server = site.relay("frozen"), site.relay("killed")
        site.relay("down").kill()
        site.relay("udp", transports=["udp"])
        site.proxy("mute").mute = True
        site.proxy("silent").edit = lambda *_: None
        cut, blind = site.proxy("cut"), site.proxy("blind")
        site.sources |= {"sound": site.main.publish("sound", site.with_sound("s.mp4", "-vn")), "live": site.plain}
        cameras = {name: {"source": source} for name, source in site.sources.items()}
        patient = cheapest(tmp_path) | {"timeout_s": 120}  # so that no timeout can come to the rescue
        daemon = site.keep(DaemonProcess(tmp_path, config={"defaults": patient, "cameras": cameras}))
        heard = site.keep(Recorder(daemon.wait_until_ready().endpoint))
        for camera in ("frozen", "killed", "udp", "cut", "blind", "live"):
            heard.wait("tracks", camera)
        frozen_server.freeze()
        killed_server.kill()
        cut.cut()
        blind.edit = without_video
        heard.wait_for_frames("live", 10)

        status, seconds = daemon.terminate()

        print(f"ended in {seconds:.2f} s")
        assert (status, seconds < 5) == (0, True)
        for camera in cameras:
            heard.wait("status", camera, lambda s: (s.state, s.reason) == ("ended", "stopped"), timeout=10)
        assert "Traceback" not in daemon.output
