// Drawing zones, lines and masks, and writing them out as config. Nothing is sent to the box.

import { element, setText } from "./dom.js";

const SNAP = 0.02;
const CLOSE_PIXELS = 14;
const HINTS = { line: "Tap its two ends.", zone: "Tap its corners, where feet would stand.", mask: "Tap the corners of what to ignore." };

export class Editor {
  #open = null;
  #existing = { zones: {}, lines: {}, shapes: null };

  constructor(root, stage, camera, signal) {
    Object.assign(this, { stage, camera, part: (selector) => root.querySelector(selector) });
    this.buttons = root.querySelectorAll("[data-draw]");
    for (const button of this.buttons) button.onclick = () => this.#begin(button.dataset.draw);
    stage.canvas.onclick = (event) => this.#tap(event);
    this.part(".finish").onclick = () => this.#finish();
    this.part(".cancel").onclick = () => this.#cancel();
    this.part(".copy").onclick = () => this.#copy();
    addEventListener("keydown", ({ key }) => key === "Escape" && this.#cancel(), { signal });
  }

  setExisting(status) {
    this.#existing = status;
  }

  #begin(kind) {
    this.#cancel();
    this.stage.drafts.push((this.#open = { kind, points: [], open: true }));
    this.#refresh();
  }

  #tap({ offsetX, offsetY }) {
    if (!this.#open) return;
    const { points, kind } = this.#open;
    const { width, height } = this.stage;
    const near = ([x, y]) => Math.hypot(x * width - offsetX, y * height - offsetY) < CLOSE_PIXELS;
    if (points.length && (near(points[0]) || near(points.at(-1)))) return points.length > 2 && this.#finish();
    const snap = (value) => (value < SNAP ? 0 : value > 1 - SNAP ? 1 : Number(value.toFixed(3)));
    points.push([snap(offsetX / width), snap(offsetY / height)]);
    if (kind === "line" && points.length === 2) this.#finish();
    else this.#refresh();
  }

  #finish() {
    const draft = this.#open;
    if (draft.kind !== "mask") {
      let number = 1;
      while (this.#taken(draft, `${draft.kind}${number}`)) number++;
      draft.name = `${draft.kind}${number}`;
    }
    [draft.open, this.#open] = [false, null];
    this.#refresh();
  }

  #taken(draft, name) {
    const drawn = this.stage.drafts.some((other) => other !== draft && other.kind === draft.kind && other.name === name);
    return drawn || Object.hasOwn(this.#existing[`${draft.kind}s`], name);
  }

  #cancel() {
    this.#remove(this.#open);
  }

  #remove(draft) {
    this.stage.drafts = this.stage.drafts.filter((other) => other !== draft);
    if (draft === this.#open) this.#open = null;
    this.#refresh();
  }

  #refresh() {
    const open = this.#open;
    const done = this.stage.drafts.filter((draft) => !draft.open);
    for (const button of this.buttons) button.ariaPressed = button.dataset.draw === open?.kind;
    this.stage.canvas.classList.toggle("drawing", Boolean(open));
    setText(this.part(".hint"), open ? HINTS[open.kind] : "");
    this.part(".finish").hidden = !(open?.points.length > 2);
    this.part(".cancel").hidden = !open;
    this.part(".drafts").hidden = !done.length;
    this.part(".drafts ul").replaceChildren(...done.map((draft) => this.#row(draft)));
    this.#write();
  }

  #row(draft) {
    const button = (text, onclick) => element("button", { onclick }, text);
    const name = draft.name && element("input", { value: draft.name, maxLength: 64, ariaLabel: `Name of the ${draft.kind}` });
    name?.addEventListener("input", () => {
      const wanted = name.value.trim();
      name.ariaInvalid = !wanted || this.#taken(draft, wanted);
      if (name.ariaInvalid === "false") draft.name = wanted;
      this.#write();
    });
    const flip = draft.kind === "line" ? button("Swap in and out", () => this.#write(draft.points.reverse())) : null;
    return element("li", {}, element("span", {}, draft.kind), name, flip, button("Remove", () => this.#remove(draft)));
  }

  #write() {
    const text = toConfig(this.camera, this.stage.drafts.filter((draft) => !draft.open), this.#existing.shapes?.ignore ?? []);
    Object.assign(this.part("textarea"), { value: text, rows: text.split("\n").length });
    setText(this.part(".copy"), "Copy config");
    this.stage.draw();
  }

  async #copy() {
    const area = this.part("textarea");
    area.select();
    // Browsers offer the clipboard API only to loopback and HTTPS pages.
    const copied = navigator.clipboard?.writeText(area.value).then(() => true, () => false) ?? document.execCommand("copy");
    setText(this.part(".copy"), (await copied) ? "Copied" : "Selected: copy it by hand");
  }
}

function toConfig(camera, drafts, existingMasks) {
  const key = (name) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name));
  const list = (points) => JSON.stringify(points).replaceAll(",", ", ");
  const table = `cameras.${key(camera)}`;
  const masks = drafts.filter((draft) => draft.kind === "mask").map((draft) => draft.points);
  const parts = drafts
    .filter((draft) => draft.kind !== "mask")
    .map(({ kind, name, points }) => `[${table}.${kind}s.${key(name)}]\npoints = ${list(points)}\n`);
  if (masks.length) {
    const rows = [...existingMasks, ...masks].map((points) => `  ${list(points)},\n`).join("");
    parts.unshift(`# Under [${table}], in place of any \`ignore\` there:\nignore = [\n${rows}]\n`);
  }
  return parts.join("\n");
}
