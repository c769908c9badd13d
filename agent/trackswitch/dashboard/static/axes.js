// What every chart has: its SVG, an axis of values, and a legend.

import { element, show } from "./dom.js";

const LETTER_PX = 6.5;

export function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export const PALETTE = ["#339af0", "#f59f00", "#20c997", "#cc5de8", "#ff6b6b", "#868e96", "#5c7cfa", "#94d82d", "#f06595", "#22b8cf", "#a0785a", "#e8590c"];

/** `look` is a colour, or the class of a band. */
export function key(look) {
  const shape = look.startsWith("#") ? { y: 3, height: 4, rx: 2, fill: look } : { height: 10, class: look };
  return svg("svg", { class: "key", viewBox: "0 0 14 10" }, svg("rect", { width: 14, ...shape }));
}

/** Round values from 0 to at least `highest`, in at most `steps` steps of at least `least`. */
function ticks(highest, steps, least) {
  const rough = Math.max(highest / steps, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 2.5, 5, 10].find((factor) => factor * power >= rough && (factor * power) % least < 1e-9);
  return Array.from({ length: Math.max(1, Math.ceil(highest / step)) + 1 }, (_, index) => Number((index * step).toPrecision(6)));
}

/** Lays out the SVG `area`. Gives the edges of its plotting region, the scale of values, and the axis's own elements. */
export function valueAxis(area, highest, { suffix = "", least = 0.5 } = {}) {
  const { width, height } = area.getBoundingClientRect();
  const values = ticks(highest, height > 120 ? 4 : 2, least);
  const labels = values.map((value) => value.toLocaleString() + suffix);
  const left = 12 + LETTER_PX * Math.max(4, ...labels.map((label) => label.length));
  const [right, high, low] = [width - 4, 8, height - 20];
  const y = (value) => low - ((low - high) * value) / values.at(-1);
  const axis = values.flatMap((value, index) => [
    svg("line", { class: "rule", x1: left, x2: right, y1: y(value), y2: y(value) }),
    svg("text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, labels[index]),
  ]);
  return { left, right, high, low, y, axis };
}

export const timeLabel = (x, low, text) => svg("text", { x, y: low + 15, "text-anchor": "middle" }, text);

/** A chart's three parts. It is drawn again when it is resized or pointed at, and a click in the legend hides a series. */
export class Chart {
  area = svg("svg", { class: "plot", role: "img" });
  /** In pixels from the left, or null. */
  pointer = null;
  #legend = element("div", { className: "legend" });
  #tip = element("div", { className: "tip", hidden: true });
  #hidden = new Set();
  #data = null;

  constructor(node, title) {
    this.area.ariaLabel = title;
    node.append(this.#legend, this.area, this.#tip);
    this.area.onpointermove = this.area.onpointerdown = this.area.onpointerleave = ({ type, clientX, pointerType }) => {
      if (type !== "pointerleave") this.pointer = clientX - this.area.getBoundingClientRect().left;
      else if (pointerType !== "touch") this.pointer = null;
      this.draw();
    };
    new ResizeObserver(() => this.draw()).observe(this.area);
  }

  /** `data.series` each have a name and a colour, and `data.bands` are the legend's words by the class of band. */
  draw(data = this.#data) {
    if (!(this.#data = data)) return;
    const named = data.series.filter(({ name }) => name).map(({ name, colour }) => [name, colour, !this.#hidden.has(colour)]);
    show(this.#legend, [named, data.bands ?? {}], ([series, bands]) => [
      ...series.map((each) => this.#toggle(...each)),
      ...Object.entries(bands).map(([look, words]) => element("span", {}, key(look), words)),
    ]);
    if (this.area.clientWidth < 80) return;
    const tip = this.paint({ ...data, series: data.series.filter(({ colour }) => !this.#hidden.has(colour)) });
    this.#tip.hidden = !tip;
    if (!tip) return;
    const row = ([look, name, value]) => element("div", {}, key(look), name, " ", element("b", {}, value));
    this.#tip.replaceChildren(element("time", {}, tip.title), ...tip.rows.map(row));
    this.#tip.dataset.side = this.pointer > this.area.clientWidth / 2 ? "left" : "right";
  }

  #toggle(name, colour, shown) {
    const onclick = () => {
      this.#hidden[shown ? "add" : "delete"](colour);
      this.draw();
    };
    return element("button", { onclick, data: { shown } }, key(colour), name);
  }
}
