// Plotly is large, so it is loaded only once a camera is opened.

import { cssColour, element, setText } from "./dom.js";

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

let loading;
const loadPlotly = () =>
  (loading ??= new Promise((onload, fail) => {
    const onerror = () => fail((loading = null));
    document.head.append(element("script", { src: "plotly.js", onload, onerror }));
  }));

/** Plotly reads a little HTML in names. */
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
/** Plotly's dates have no zone, and it shows numbers as UTC. */
const local = (seconds) => seconds * 1000 - new Date().getTimezoneOffset() * 60000;

export class Charts {
  session = "";
  count = 0;
  #rows = [];
  #span = 120;
  #camera = null;
  #turn = 0;

  constructor(predicted, grid, signal) {
    Object.assign(this, { predicted, signal });
    this.small = Object.entries(MEASURES).map(([name, [title, top, decimals]]) => {
      const [value, chart] = [element("b"), element("div", { className: "chart" })];
      grid.append(element("div", {}, element("h3", {}, title, value), chart));
      return { name, top, decimals, value, chart };
    });
    signal.addEventListener("abort", () => {
      for (const chart of [predicted, ...this.small.map((small) => small.chart)]) window.Plotly?.purge(chart);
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
    if (!document.hidden) this.#draw(this.#turn++ % 3 === 0);
  }

  setSpan(seconds) {
    this.#span = seconds;
    if (this.#camera) this.#draw(true);
  }

  /** The small charts cost the most and change the least, so they are redrawn less often. */
  async #draw(all) {
    await loadPlotly();
    if (this.signal.aborted) return;
    const { status, series, tile } = this.#camera;
    const end = series.now;
    const rows = this.#rows.filter((row) => row.time >= end - this.#span);
    const start = Math.min(rows[0]?.time ?? end, end - 30);
    const x = rows.map((row) => local(row.time));
    const marks = this.#marks(start, end);
    const traces = Object.keys(series.predicted).map((name, index) => ({
      x,
      y: rows.map((row) => row.predicted?.get(name) ?? null),
      name: plain(name === status.tracker ? `${name} (in use)` : name),
      mode: "lines",
      line: { color: PALETTE[index], width: name === status.tracker ? 3 : 1.4 },
    }));
    plot(this.predicted, traces, { start, end, top: 1, marks, large: true });
    for (const { name, top, decimals, value, chart } of this.small) {
      const y = rows.map((row) => row.measures?.get(name) ?? null);
      setText(value, (tile.state === "live" && y.at(-1)?.toFixed(decimals)) || "–");
      const trace = { x, y, name: "", mode: "lines", line: { color: PALETTE[0], width: 1.6 } };
      if (all) plot(chart, [trace], { start, end, top: Math.max(top, ...y), marks: marks.filter((mark) => mark.type === "rect") });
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
      const place = { yref: "paper", y0: 0, y1: 1, x0: local(time + skew), x1: local(until), layer: "below" };
      if (until < start) return;
      if (type === "raised") marks.push({ ...place, type: "rect", fillcolor: cssColour("alarm"), opacity: 0.15, line: { width: 0 } });
      if (type === "switch") marks.push({ ...place, type: "line", line: { color: cssColour("muted"), width: 1, dash: "dot" } });
    });
    return marks;
  }
}

function plot(node, traces, { start, end, top, marks, large = false }) {
  const axis = { fixedrange: true, gridcolor: cssColour("edge"), zeroline: false, visible: large };
  const layout = {
    width: node.clientWidth,
    height: node.clientHeight,
    margin: large ? { l: 28, r: 6, t: 26, b: 22 } : { l: 0, r: 0, t: 2, b: 2 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { color: cssColour("muted"), family: "system-ui, sans-serif", size: 11 },
    xaxis: { ...axis, type: "date", range: [local(start), local(end)], nticks: 5, tickformat: "%H:%M:%S", showgrid: false },
    yaxis: { ...axis, range: [0, top * 1.03] },
    showlegend: large,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hovermode: large ? "x unified" : "x",
    hoverlabel: { bgcolor: cssColour("panel"), font: { color: cssColour("text") } },
    uirevision: 1,
    shapes: marks,
  };
  Plotly.react(node, traces, layout, { displayModeBar: false });
}
