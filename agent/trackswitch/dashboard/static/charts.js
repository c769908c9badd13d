// A camera's charts: its predicted accuracy and its picture quality.

import { element, setText } from "./dom.js";
import { Plot } from "./plot.js";

const MOST_ROWS = 1800;
const GAP_S = 5;
const PALETTE = ["#339af0", "#f59f00", "#20c997", "#cc5de8", "#ff6b6b", "#868e96"];
/** Each measure's title, the least top of its axis, and its decimals. */
const MEASURES = {
  brightness: ["Brightness", 255, 0],
  contrast: ["Contrast", 80, 0],
  noise: ["Noise", 10, 1],
  blur: ["Blur", 1, 2],
  speckle: ["Speckle", 0.02, 3],
  mssim: ["MSSIM", 1, 2],
  signal_activity: ["Signal activity", 1, 1],
  edge_entropy: ["Edge entropy", 6, 2],
};

export class Charts {
  session = "";
  count = 0;
  #rows = [];
  #span = 120;
  #camera = null;

  constructor(predicted, grid) {
    this.predicted = new Plot(predicted, { axes: true });
    this.small = Object.entries(MEASURES).map(([name, [title, top, decimals]]) => {
      const [value, chart] = [element("b"), element("div", { className: "chart" })];
      grid.append(element("div", {}, element("h3", {}, title, value), chart));
      return { name, top, decimals, value, plot: new Plot(chart, { decimals }) };
    });
  }

  add(camera) {
    const { session, series } = (this.#camera = camera);
    if (session !== this.session) this.#rows = [];
    [this.session, this.count] = [session, series.count];
    series.times.forEach((time, index) => {
      const pick = (columns) => new Map(Object.entries(columns).map(([name, values]) => [name, values[index]]));
      if (time - this.#rows.at(-1)?.time > GAP_S) this.#rows.push({ time: time - 1 });
      this.#rows.push({ time, measures: pick(series.measures), predicted: pick(series.predicted) });
    });
    this.#rows = this.#rows.slice(-MOST_ROWS);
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
    const times = rows.map((row) => row.time);
    const marks = this.#marks(start, end);
    const lines = Object.keys(series.predicted).map((name, index) => ({
      name: name === status.tracker ? `${name} (in use)` : name,
      values: rows.map((row) => row.predicted?.get(name) ?? null),
      colour: PALETTE[index % PALETTE.length],
      width: name === status.tracker ? 3 : 1.4,
    }));
    this.predicted.draw({ times, lines, start, end, top: 1, marks });
    const bands = marks.filter((mark) => mark.until != null);
    for (const { name, top, decimals, value, plot } of this.small) {
      const values = rows.map((row) => row.measures?.get(name) ?? null);
      setText(value, (tile.state === "live" && values.at(-1)?.toFixed(decimals)) || "–");
      const line = { name: "", values, colour: PALETTE[0], width: 1.6 };
      plot.draw({ times, lines: [line], start, end, top: Math.max(top, ...values), marks: bands });
    }
  }

  /** A band for each alarm, and a dotted line for each switch. */
  #marks(start, end) {
    const { timeline, status, tile } = this.#camera;
    const skew = end - (tile.silent_s ?? 0) - status.time;
    const marks = [];
    timeline.forEach(({ time, type, name }, index) => {
      const cleared = timeline.slice(index).find((entry) => entry.type === "cleared" && entry.name === name);
      const until = type !== "raised" ? time + skew : cleared ? cleared.time + skew : end;
      if (until < start) return;
      if (type === "raised") marks.push({ time: time + skew, until });
      if (type === "switch") marks.push({ time: time + skew });
    });
    return marks;
  }
}
