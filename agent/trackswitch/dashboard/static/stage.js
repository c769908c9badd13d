// The picture: the preview or a blank field, then shapes, trails and boxes.

import { jpegAddress } from "./api.js";
import { setText } from "./dom.js";

const COLOURS = { zone: "#ffd43b", line: "#3bc9db", mask: "#ced4da" };
const FONT = "600 12px system-ui, sans-serif";

export class Stage {
  frame = null;
  /** What the editor has drawn: { kind, name, points, open }. */
  drafts = [];
  #image = null;
  #overlay = null;
  #shapes = [];
  #live = true;
  #aspect = 4 / 3;

  constructor(root, signal) {
    this.root = root;
    this.canvas = root.querySelector("canvas");
    this.pen = this.canvas.getContext("2d");
    addEventListener("resize", () => this.draw(), { signal });
  }

  async update({ frame, jpeg, overlay }) {
    if (jpeg) {
      const image = Object.assign(new Image(), { src: jpegAddress(jpeg) });
      await image.decode();
      this.#image = image;
    } else if (frame === null) {
      this.#image = null;
    } else if (this.#overlay) {
      return;
    }
    [this.frame, this.#overlay] = [frame, overlay];
    this.draw();
  }

  setStatus({ shapes, lines }, live) {
    const named = (kind, all) => Object.entries(all ?? {}).map(([name, points]) => ({ kind, name, points }));
    this.#shapes = [
      ...(shapes?.ignore ?? []).map((points) => ({ kind: "mask", points })),
      ...named("zone", shapes?.zones),
      ...named("line", shapes?.lines).map((line) => ({ ...line, way: Object.keys(lines[line.name]?.totals ?? {})[0] })),
    ];
    this.#live = live;
    this.draw();
  }

  draw() {
    const { canvas, pen } = this;
    const source = this.#overlay ?? this.#image;
    if (source) this.#aspect = source.width / source.height;
    canvas.style.setProperty("--aspect", this.#aspect);
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    Object.assign(canvas, { width: this.width * devicePixelRatio, height: this.height * devicePixelRatio });
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: FONT, lineJoin: "round", lineCap: "round", lineWidth: 2 });
    if (this.#image) pen.drawImage(this.#image, 0, 0, this.width, this.height);
    else this.#field();
    for (const shape of [...this.#shapes, ...this.drafts]) this.#shape(shape);
    if (this.#live) for (const track of this.#overlay?.tracks ?? []) this.#track(track);
    const missing = this.#overlay ? "Previews are off: tracks only" : "This link carries no tracks or previews";
    setText(this.root.querySelector(".caption"), !this.#live ? "Not live" : this.#image ? "" : missing);
  }

  #field() {
    const { pen, width, height } = this;
    pen.fillStyle = "#ffffff14";
    for (let step = 1; step < 10; step++) {
      pen.fillRect(Math.round((step * width) / 10), 0, 1, height);
      pen.fillRect(0, Math.round((step * height) / 10), width, 1);
    }
  }

  #path(points) {
    this.pen.beginPath();
    for (const [x, y] of points) this.pen.lineTo(x, y);
  }

  #shape({ kind, name, points, open, way = "in" }) {
    if (!points.length) return;
    const { pen } = this;
    const corners = points.map(([x, y]) => [x * this.width, y * this.height]);
    const colour = (pen.strokeStyle = COLOURS[kind]);
    pen.fillStyle = kind === "mask" ? "#000000a0" : `${colour}26`;
    this.#path(corners);
    if (kind !== "line" && !open) pen.closePath();
    pen.fill();
    pen.stroke();
    pen.fillStyle = colour;
    if (open) return corners.forEach(([x, y]) => pen.fillRect(x - 4, y - 4, 8, 8));
    if (kind === "line" && corners.length === 2) this.#arrow(corners, way);
    this.#label(name ?? "ignored", ...corners.toSorted((a, b) => a[1] - b[1])[0], colour);
  }

  /** Points the way of the line's first direction. */
  #arrow([[x0, y0], [x1, y1]], way) {
    const length = Math.hypot(x1 - x0, y1 - y0);
    const [dx, dy] = [(x1 - x0) / length, (y1 - y0) / length];
    const at = (along, across) => [(x0 + x1) / 2 + along * dx - across * dy, (y0 + y1) / 2 + along * dy + across * dx];
    this.#path([at(0, 0), at(0, 22), at(-6, 15), at(0, 22), at(6, 15)]);
    this.pen.stroke();
    const [x, y] = at(0, 35 + (Math.abs(dy) * this.pen.measureText(way).width) / 2);
    this.#label(way, x - this.pen.measureText(way).width / 2 - 4, y + 8, COLOURS.line);
  }

  #track({ id, box, label, state }) {
    const { pen } = this;
    const scale = this.width / this.#overlay.width;
    const colour = (pen.strokeStyle = `hsl(${(id * 137.5) % 360} 90% 68%)`);
    const [left, top, width, height] = box.map((value) => value * scale);
    this.#path(this.#overlay.trails[id].map(([x, y]) => [x * scale, y * scale]));
    pen.stroke();
    pen.setLineDash(state === "occluded" ? [4, 5] : []);
    pen.strokeRect(left, top, width, height);
    pen.setLineDash([]);
    this.#label(this.width < 500 ? `${id}` : `${label} ${id}`, left - 1, top, colour);
  }

  #label(text, x, bottom, colour) {
    const { pen } = this;
    const width = pen.measureText(text).width + 8;
    const [left, top] = [Math.max(0, Math.min(x, this.width - width)), Math.max(0, bottom - 16)];
    pen.fillStyle = colour;
    pen.fillRect(left, top, width, 16);
    pen.fillStyle = "#10151c";
    pen.fillText(text, left + 4, top + 12);
  }
}
