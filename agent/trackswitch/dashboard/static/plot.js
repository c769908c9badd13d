// A chart of lines against time, in SVG. Pointing at it shows the values at that moment.

import { element, show } from "./dom.js";
import { clock } from "./words.js";

const TIME_STEPS_S = [10, 30, 60, 120, 300, 600, 1800];
const TICK_PX = 80;

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const key = (colour) => svg("svg", { class: "key", viewBox: "0 0 14 4" }, svg("rect", { width: 14, height: 4, rx: 2, fill: colour }));

export class Plot {
  #legend = element("div", { className: "legend" });
  #area = svg("svg", { class: "plot" });
  #tip = element("div", { className: "tip", hidden: true });
  #hiddenLines = new Set();
  #pointer = null;
  #data = null;

  /** With `axes`, it also has a legend, in which a click hides a line. */
  constructor(node, { axes = false, decimals = 2 }) {
    Object.assign(this, { axes, decimals });
    node.append(...(axes ? [this.#legend] : []), this.#area, this.#tip);
    this.#area.onpointermove = this.#area.onpointerdown = this.#area.onpointerleave = ({ type, clientX }) => {
      this.#pointer = type === "pointerleave" ? null : clientX - this.#area.getBoundingClientRect().left;
      if (this.#data) this.draw(this.#data);
    };
  }

  /** Times are in seconds. Each line has a value for each time, or null for a gap. A mark with `until` is a band. */
  draw(data) {
    const { times, start, end, top, marks } = (this.#data = data);
    const lines = data.lines.filter(({ colour }) => !this.#hiddenLines.has(colour));
    const { width, height } = this.#area.getBoundingClientRect();
    const [left, right, high, low] = this.axes ? [28, width - 6, 8, height - 20] : [0, width, 2, height - 2];
    if (right <= left) return;
    const x = (time) => left + (right - left) * Math.min(1, Math.max(0, (time - start) / (end - start)));
    const y = (value) => low - ((low - high) * value) / top;
    const upright = (time, kind) => svg("line", { class: kind, x1: x(time), x2: x(time), y1: high, y2: low });
    const band = (time, until) => svg("rect", { class: "band", x: x(time), y: high, width: Math.max(1, x(until) - x(time)), height: low - high });
    const point = (value, index, values) =>
      value == null ? "" : `${values[index - 1] == null ? "M" : "L"}${x(times[index]).toFixed(1)} ${y(value).toFixed(1)}`;
    const distance = (index) => Math.abs(x(times[index]) - this.#pointer);
    const pointed = this.#pointer != null && times.length > 0;
    const nearest = pointed ? times.reduce((best, _, index) => (distance(index) < distance(best) ? index : best), 0) : null;

    this.#area.replaceChildren(
      ...(this.axes ? grid(data, x, y) : []),
      ...marks.map(({ time, until }) => (until == null ? upright(time, "mark") : band(time, until))),
      ...lines.map(({ values, colour, width }) => svg("path", { d: values.map(point).join(""), stroke: colour, "stroke-width": width })),
      ...(pointed ? [upright(times[nearest], "cursor")] : []),
    );
    if (this.axes) this.#drawLegend(data.lines);
    this.#tip.hidden = !pointed;
    if (!pointed) return;
    const row = ({ name, colour, values }) => element("div", {}, key(colour), name, " ", element("b", {}, values[nearest]?.toFixed(this.decimals) ?? "–"));
    this.#tip.replaceChildren(element("time", {}, clock(times[nearest])), ...lines.map(row));
    this.#tip.dataset.side = this.#pointer > width / 2 ? "left" : "right";
  }

  #drawLegend(lines) {
    const button = ([name, colour, shown]) => {
      const onclick = () => {
        this.#hiddenLines[shown ? "add" : "delete"](colour);
        this.draw(this.#data);
      };
      return element("button", { onclick, data: { shown } }, key(colour), name);
    };
    show(this.#legend, lines.map(({ name, colour }) => [name, colour, !this.#hiddenLines.has(colour)]), (all) => all.map(button));
  }
}

function grid({ start, end, top }, x, y) {
  const parts = [0, top / 4, top / 2, (3 * top) / 4, top].flatMap((value) => [
    svg("line", { class: "rule", x1: x(start), x2: x(end), y1: y(value), y2: y(value) }),
    svg("text", { x: x(start) - 4, y: y(value) + 4, "text-anchor": "end" }, String(value)),
  ]);
  const step = TIME_STEPS_S.find((seconds) => ((x(end) - x(start)) * seconds) / (end - start) >= TICK_PX) ?? TIME_STEPS_S.at(-1);
  for (let time = Math.ceil(start / step) * step; x(time) < x(end) - TICK_PX / 3; time += step) {
    parts.push(svg("text", { x: x(time), y: y(0) + 15, "text-anchor": "middle" }, clock(time)));
  }
  return parts;
}
