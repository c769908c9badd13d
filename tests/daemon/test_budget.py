"""The budget on a modelled box, where minutes take no time, and then in a daemon."""

import math
import random
import time
from types import SimpleNamespace

import pytest

from support.clips import write_clip
from support.daemons import Recorder
from trackswitch import Tracking, TrackswitchError
from trackswitch.config import Overrides, parse
from trackswitch.daemon import Daemon
from trackswitch.daemon.budget import CALM_S, LOOK_S, Budget
from trackswitch.daemon.capacity import DEFAULT_SHARE, MAX_PAUSE_S, default_cpu
from trackswitch.daemon.demand import Usage
from trackswitch.messages import Switch
from trackswitch.selector.predictors import Forecast
from trackswitch.selector.switching import Selector
from trackswitch.tracking.registry import MEMBERS

COSTS = {"net+detector": 0.1, "net": 0.03, "net-coarse": 0.02, "cc": 0.01}
F = {"net+detector": 0.8, "net": 0.65, "net-coarse": 0.55, "cc": 0.75}
DECODING = 0.02


class Camera:
    def __init__(self, people, trackers=COSTS):
        self.selector, self.people = Selector(Tracking(), list(trackers), False), people
        self.usage, self.behind, self.switches = Usage(0, 0), False, []

    @property
    def in_view(self):
        return [SimpleNamespace(state="moving")] * self.people

    @property
    def hurried(self):
        return self.selector.allowance < COSTS[self.selector.active]


class Box:
    def __init__(self, monkeypatch, cpu, cameras, slowness=1, heaviness=1):
        """`slowness` is that of every tracker, and `heaviness` that of the detector."""
        self.now = self.cpu_s = self.load = 0.0
        self.cameras, self.available, self.slowness, self.heaviness = cameras, math.inf, slowness, heaviness
        clocks = SimpleNamespace(monotonic=lambda: self.now, process_time=lambda: self.cpu_s)
        monkeypatch.setattr("trackswitch.daemon.budget.time", clocks)
        self.budget, self.wobble, self._random = Budget(cpu), 0, random.Random(0)

    def run(self, seconds):
        for _ in range(round(seconds / LOOK_S)):
            self.now += LOOK_S
            self.load = sum(DECODING + self._track(camera) for camera in self.cameras)
            self.cpu_s += min(self.load, self.available) * LOOK_S
            for camera in self.cameras:
                camera.behind = self.load > self.available
            self.budget.step(self.cameras)
        return [camera.selector.active for camera in self.cameras]

    def _track(self, camera):
        if switch := camera.selector.observe(self.now, Forecast(F, F, informed=camera.people > 0)):
            camera.switches.append(switch)
        active, pace = camera.selector.active, (1 if camera.people else 0.1) / (2 if camera.hurried else 1)
        cores = COSTS[active] * (0.2 + 0.8 * pace) * self.slowness * (self.heaviness if "detector" in active else 1)
        cores *= self._random.lognormvariate(0, self.wobble)
        camera.usage = Usage(camera.usage.cpu_s + cores * LOOK_S, camera.usage.passes + 5 * pace * LOOK_S)
        return cores

    @property
    def switches(self):
        return [switch for camera in self.cameras for switch in camera.switches]


@pytest.fixture
def box(registries, monkeypatch):
    MEMBERS.update({name: MEMBERS[name]._replace(cost=cost) for name, cost in COSTS.items()})
    return lambda cpu, *people, **options: Box(monkeypatch, cpu, [Camera(count) for count in people], **options)


def test_a_box_with_cpu_to_spare_limits_no_one(box):
    roomy = box(1, 3, 0, 0, 1)
    roomy.run(60)
    assert not roomy.switches
    assert {(camera.selector.allowance, camera.selector.limited) for camera in roomy.cameras} == {(math.inf, False)}


@pytest.mark.parametrize("slowness", [1, 4])
def test_the_dear_tracker_goes_where_the_people_are_and_follows_them_promptly(box, slowness):
    tight = box(4 * DECODING + 0.14 * slowness, 2, 0, 0, 0, slowness=slowness)
    entrance, yard, *_ = tight.cameras
    assert ["detector" in name for name in tight.run(30)] == [True, False, False, False]
    assert (entrance.selector.limited, yard.selector.limited, entrance.switches) == (False, True, [])
    settled = len(tight.switches)
    entrance.people = 0
    tight.run(40)
    yard.people, before = 1, len(entrance.switches)
    assert tight.run(1.5)[1] == "net+detector"
    assert ["detector" in name for name in tight.run(60)] == [False, True, False, False]
    assert tight.load <= tight.budget.cores
    assert len(tight.switches) <= settled + 8
    assert len(entrance.switches) <= before + 2
    assert {switch.reason for switch in tight.switches} == {"cpu"}


def test_empty_yards_do_not_switch_with_each_visitor_to_the_entrance(box):
    tight = box(4 * DECODING + 0.16, 1, 0, 0, 0)
    entrance = tight.cameras[0]
    tight.run(10)
    before = len(tight.switches)
    for people, seconds in [(0, 90), (1, 10)] * 3:
        entrance.people = people
        tight.run(seconds)
    assert len(tight.switches) == before > 0
    entrance.people = 0
    assert tight.run(CALM_S + 60) == ["net+detector"] * 4


def test_a_detector_that_is_too_heavy_is_given_up_for_good_and_the_net_is_not(box):
    heavy = box(0.5, 1, heaviness=8)
    assert heavy.run(300) == ["net"]
    assert len(heavy.switches) <= 2


def test_heavy_decoding_is_not_held_against_a_tracker(box, monkeypatch):
    monkeypatch.setitem(globals(), "DECODING", 0.8)
    decoding = box(0.85, 1)
    assert decoding.run(20) == ["net"]
    decoding.budget.cores = 0.95
    assert decoding.run(2) == ["net+detector"]


def test_with_far_too_little_all_halve_their_rate_on_the_net_and_come_back_in_an_empty_scene(box):
    starved = box(0.01, 1, 0)
    assert starved.run(10) == ["net-coarse"] * 2
    assert all(camera.hurried for camera in starved.cameras)
    starved.budget.cores = 1
    assert starved.run(2) == ["net+detector"] * 2


def test_when_other_programs_take_the_cpu_it_steps_down_tries_ever_more_seldom_and_returns(box):
    shared = box(1, 1, 1)
    shared.run(10)
    shared.available = 0.12
    shared.run(2)
    assert shared.load <= shared.available
    assert not any(camera.hurried for camera in shared.cameras)
    shared.run(300)
    before = len(shared.switches)
    shared.run(240)
    assert len(shared.switches) - before <= 12
    shared.available = math.inf
    assert shared.run(MAX_PAUSE_S + 15) == ["net+detector"] * 2


@pytest.mark.parametrize("cpu", [0.2, 0.3, 0.4])
def test_noisy_measurements_bring_no_flapping(box, cpu):
    noisy = box(cpu, 3, 1, 0)
    noisy.wobble = 0.8
    noisy.run(60)
    before = len(noisy.switches)
    noisy.run(240)
    assert len(noisy.switches) - before <= 4


def test_a_hiccup_brings_no_switch(box):
    steady = box(1, 1, 1)
    for _ in range(5):
        steady.available = math.inf
        steady.run(5)
        steady.available = 0
        steady.run(0.3)
    assert not steady.switches


def test_a_camera_whose_tracker_is_fixed_can_only_halve_its_rate(box):
    fixed = box(0.01)
    fixed.cameras += [Camera(1, ["net+detector"]), Camera(1, ["cc"])]
    assert fixed.run(10) == ["net+detector", "cc"]
    assert [camera.selector.limited for camera in fixed.cameras] == [True, False]


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        (None, {}, 4),
        ("0::/", {"cpu.max": "150000 100000"}, 1.5),
        ("0::/", {"cpu.max": "900000 100000"}, 4),
        ("0::/a.slice/b.service", {"a.slice/cpu.max": "50000 100000", "a.slice/b.service/cpu.max": "max 100000"}, 0.5),
        ("2:cpu,cpuacct:/docker/1", {"cpu,cpuacct/cpu.cfs_quota_us": "200", "cpu,cpuacct/cpu.cfs_period_us": "100"}, 2),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 4),
    ],
)
def test_the_default_respects_affinity_and_quotas(groups, files, cores, tmp_path, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 2, 4, 6})
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert default_cpu(tmp_path) == DEFAULT_SHARE * cores


def test_the_command_line_overrides_the_configs_cpu():
    assert [parse({"cpu": 2}, overrides=Overrides(cpu=cpu)).cpu for cpu in (None, 0.5)] == [2, 0.5]


@pytest.mark.parametrize("cpu", [0, -1, math.nan, math.inf, "50%", True])
def test_a_bad_cpu_is_refused(cpu):
    with pytest.raises(TrackswitchError, match="cpu"):
        parse({"cpu": cpu})


def test_a_daemon_says_when_cpu_is_the_cause_and_takes_a_new_budget_at_a_reload(tmp_path, monkeypatch):
    def config(cpu):
        camera = {"source": "clip.mp4", "loop": True, "working_width": 128}
        tables = {"state": "state", "cpu": cpu, "publish": [{"bind": "tcp://127.0.0.1:0"}], "cameras": {"a": camera}}
        return parse(tables, tmp_path)

    monkeypatch.setattr("trackswitch.daemon.capacity.BEHIND", math.inf)  # whatever else this machine is doing
    monkeypatch.setattr("trackswitch.selector.switching.Selector._improve", lambda *_: None)
    write_clip(tmp_path / "clip.mp4")
    with Daemon(config(0.001)) as daemon, Recorder(daemon.addresses) as heard:
        _, switch = heard.wait("event", where=lambda event: isinstance(event, Switch))
        assert (switch.to, switch.reason) == ("net-coarse", "cpu")
        heard.wait("status", "a", lambda status: status.cpu_limited and status.hurried > 0)
        assert daemon.reload(lambda: config(100))
        heard.wait("status", "a", lambda status: not status.cpu_limited, time.monotonic())
