import { get, repeat } from "./api.js";
import { Charts } from "./charts.js";
import { choose, element, notice, setText, show, template } from "./dom.js";
import { Editor } from "./editor.js";
import { Stage } from "./stage.js";
import { alarmTitle, clock, duration, headline, troubles } from "./words.js";

export function openCamera(root, key, signal) {
  root.replaceChildren(template("camera"));
  const part = (selector) => root.querySelector(selector);
  setText(part("h1"), key.camera);
  setText(part(".title .host"), key.host ?? "");
  const stage = new Stage(part(".stage"), signal);
  const editor = new Editor(part(".view"), stage, key.camera, signal);
  const charts = new Charts(part(".predicted .chart"), part(".charts"));
  choose(root.querySelectorAll("[data-span]"), ({ span }) => charts.setSpan(Number(span)));

  repeat(80, signal, async () => {
    if (!document.hidden) await stage.update(await get("picture", { ...key, tracks: 1, have: stage.frame }));
  });
  repeat(1000, signal, async () => {
    const camera = await get("camera", { ...key, session: charts.session, after: charts.count });
    if (signal.aborted) return;
    const notices = camera ? noticesFor(camera.tile) : [{ level: "idle", title: "No box reports this camera.", text: "" }];
    show(part(".notices"), notices, (all) => all.map(notice));
    part(".title .pill").hidden = !camera;
    if (!camera) return;
    const { tile, status } = camera;
    part(".title .pill").dataset.level = tile.level;
    setText(part(".title .pill"), headline(tile).title);
    show(part(".vitals"), vitals(camera), (pairs) => pairs.map(vital));
    show(part(".totals"), [status.zones, status.lines], totals);
    show(part(".counts .log"), camera.counts.slice(-5), (entries) => entries.toReversed().map(entry));
    show(part(".timeline .log"), camera.timeline, (entries) => entries.toSorted((a, b) => b.time - a.time).map(entry));
    editor.setExisting(status);
    stage.setStatus(status, tile.state === "live");
    charts.add(camera);
  });
}

const noticesFor = (tile) =>
  troubles(tile).map(({ title, text, seconds }) => ({
    level: tile.level,
    title: seconds == null ? `${title}.` : `${title} for ${duration(seconds)}.`,
    text,
  }));

function vitals({ tile, status }) {
  if (tile.state !== "live") return [];
  return [
    ["Tracker", status.tracker ?? "–"],
    ["Tracks", status.learning ? "Learning" : status.reliable ? "Reliable" : "Unreliable"],
    ["Rate", `${status.fps.toFixed(1)} fps`],
    ["Latency", status.latency_ms == null ? "–" : `${status.latency_ms.toFixed(0)} ms`],
    ["Dropped", status.dropped.toLocaleString()],
    ...(status.hurried ? [["Hurried", status.hurried.toLocaleString()]] : []),
  ];
}

const vital = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));

function totals([zones, lines]) {
  const figure = ([label, count]) => element("span", {}, element("b", {}, count.toLocaleString()), " ", label);
  const card = (name, figures, note) =>
    element("div", { className: "total" }, element("h3", {}, name), ...figures.map(figure), element("small", {}, note));
  const cards = [
    ...Object.entries(lines).map(([name, line]) => card(name, Object.entries(line.totals), `Line, since ${clock(line.since)}`)),
    ...Object.entries(zones).map(([name, count]) => card(name, [["inside", count]], "Zone, now")),
  ];
  return cards.length ? cards : [element("p", { className: "hint" }, "Draw a zone or a line on the picture to start counting.")];
}

function entry({ time, type, name, detail }) {
  const titles = { raised: alarmTitle(name), cleared: `${alarmTitle(name)}: cleared`, switch: `Tracker ${name}` };
  const words = element("div", {}, element("strong", { title: name }, titles[type] ?? name), " ", element("span", {}, detail));
  return element("li", { data: { type } }, element("time", {}, clock(time)), words);
}
