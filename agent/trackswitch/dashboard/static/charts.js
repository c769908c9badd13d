// A camera's charts of the last half hour: the trust in its tracks, its picture, and each tracker's prospects.

import { PALETTE } from "./axes.js";
import { element, setText } from "./dom.js";
import { Plot } from "./plot.js";
import { trackerName } from "./words.js";

const MAX_ROWS = 1800;
const GAP_S = 5;
const share = (top, full = 1, decimals = 0) => ({ unit: "%", top, scale: 100 / full, decimals });
const amount = (top, unit) => ({ unit, top, scale: 1, decimals: 1 });
const SHARE = share(100);
/** By where they go on the page. `top` is the least top of the axis. */
const MEASURES = {
  picture: {
    brightness: { title: "Brightness", ...share(100, 255) },
    contrast: { title: "Contrast", ...amount(100, "grey levels"), decimals: 0 },
    blur: { title: "Blur", ...SHARE },
    noise: { title: "Noise", ...amount(10, "grey levels") },
    speckle: { title: "Speckled pixels", ...share(2, 1, 1) },
    fps: { title: "Frames analysed", ...amount(10, "a second") },
  },
  technical: {
    mssim: { title: "Likeness of frames", ...SHARE },
    signal_activity: { title: "Fine detail", ...amount(2, "grey levels") },
    edge_entropy: { title: "Variety of edges", ...amount(6, "bits") },
  },
};

export class Charts {
  session = "";
  count = 0;
  #rows = [];
  #span = 120;
  #camera = null;

  constructor(root) {
    this.trust = new Plot(root.querySelector(".trust-chart"), "Trust in the tracks");
    this.predicted = new Plot(root.querySelector(".predicted .chart"), "Each tracker's expected accuracy");
    this.small = Object.entries(MEASURES).flatMap(([place, measures]) =>
      Object.entries(measures).map(([name, measure]) => {
        const [value, chart] = [element("b"), element("div", { className: "chart" })];
        root.querySelector(`.charts.${place}`).append(element("div", {}, element("h3", {}, measure.title, value), chart));
        return { name, measure, value, plot: new Plot(chart, measure.title) };
      }),
    );
  }

  add(camera) {
    const { session, series } = (this.#camera = camera);
    if (session !== this.session) this.#rows = [];
    [this.session, this.count] = [session, series.count];
    series.times.forEach((time, index) => {
      const pick = (columns) => new Map(Object.entries(columns).map(([name, values]) => [name, values[index]]));
      if (time - this.#rows.at(-1)?.time > GAP_S) this.#rows.push({ time: this.#rows.at(-1).time + 1 });
      this.#rows.push({ time, measures: pick(series.measures), predicted: pick(series.predicted) });
    });
    this.#rows = this.#rows.slice(-MAX_ROWS);
    if (!document.hidden) this.#draw();
  }

  setSpan(seconds) {
    this.#span = seconds;
    if (this.#camera) this.#draw();
  }

  #draw() {
    const { status, series, tile } = this.#camera;
    const end = series.now;
    const rows = this.#rows.filter((row) => row.time >= end - this.#span);
    const start = Math.min(rows[0]?.time ?? end, end - 30);
    const column = (table, name, { scale }) => rows.map((row) => (row[table]?.get(name) == null ? null : row[table].get(name) * scale));
    const draw = (plot, measure, lines, rest) => {
      const top = Math.max(measure.top, ...lines.flatMap(({ values }) => values));
      const [suffix, words] = [measure.unit === "%" ? "%" : "", (value) => figure(value, measure)];
      plot.draw({ times: rows.map((row) => row.time), series: lines, start, end, top, suffix, words, ...rest });
    };
    const { alarms, switches } = this.#marks(start, end);

    const trust = { name: "Trust", values: column("measures", "trust", SHARE), colour: PALETTE[0], width: 2.4 };
    draw(this.trust, SHARE, [trust], { stepped: true, marks: unreliable(rows, end), bands: { band: "Tracks and counts unreliable" } });
    const trackers = Object.keys(series.predicted).map((name, index) => ({
      name: trackerName(name) + (name === status.tracker ? ", in use" : ""),
      values: column("predicted", name, SHARE),
      colour: PALETTE[index % PALETTE.length],
      width: name === status.tracker ? 3 : 1.4,
    }));
    draw(this.predicted, SHARE, trackers, { marks: [...unreliable(rows, end), ...switches] });
    for (const { name, measure, value, plot } of this.small) {
      const values = column("measures", name, measure);
      setText(value, figure(tile.state === "live" ? values.at(-1) : null, measure));
      draw(plot, measure, [{ name: "", values, colour: PALETTE[0], width: 1.6 }], { marks: alarms });
    }
  }

  /** On the dashboard's clock, which the box's may differ from. */
  #marks(start, end) {
    const { timeline, status, tile } = this.#camera;
    const skew = end - (tile.silent_s ?? 0) - status.time;
    const marks = { alarms: [], switches: [] };
    timeline.forEach(({ time, type, name }, index) => {
      const cleared = timeline.slice(index).find((entry) => entry.type === "cleared" && entry.name === name);
      const until = type !== "raised" ? time + skew : cleared ? cleared.time + skew : end;
      if (until < start) return;
      if (type === "raised" && name !== "TrackingUnreliable") marks.alarms.push({ time: time + skew, until });
      if (type === "switch") marks.switches.push({ time: time + skew });
    });
    return marks;
  }
}

const figure = (value, { decimals, unit }) => (value == null ? "–" : `${value.toFixed(decimals)}${unit === "%" ? "" : " "}${unit}`);

/** Each status holds until the next. */
function unreliable(rows, end) {
  const bands = [];
  rows.forEach(({ time, measures }, index) => {
    if (measures?.get("reliable") !== 0) return;
    const until = rows[index + 1]?.time ?? Math.min(end, time + GAP_S);
    if (bands.at(-1)?.until === time) bands.at(-1).until = until;
    else bands.push({ time, until });
  });
  return bands;
}
