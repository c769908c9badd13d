// One camera's counts on the history page: a chart and totals for each line and each zone.

import { PALETTE } from "./axes.js";
import { BANDS, Bars } from "./bars.js";
import { element, show, table } from "./dom.js";

const sum = (values) => values.reduce((total, value) => total + value, 0);
const distinct = (values) => [...new Set(values)];
/** Users' names are keys here, so an inherited property must not pass for one. */
const own = (object, name) => (object && Object.hasOwn(object, name) ? object[name] : undefined);

/** Gives the function that brings the panels in `root` up to date. */
export function countPanels(root) {
  const panels = new Map();
  return (answer, when) => {
    const wanted = answer ? [...names(answer.lines).map((name) => line(name, answer)), ...names(answer.zones).map((name) => zone(name, answer))] : [];
    for (const { title, note } of wanted) if (!panels.has(title + note)) panels.set(title + note, panel(title, note));
    const hint = !answer ? "Choose a camera to see its counts." : "This camera had no line or zone in this time.";
    show(root, [wanted.map(({ title, note }) => title + note), hint], ([ids]) =>
      ids.length ? ids.map((id) => panels.get(id).node) : [element("p", { className: "panel hint" }, hint)],
    );
    for (const { title, note, series, totals } of wanted) {
      const { bars, figures } = panels.get(title + note);
      bars.draw({ periods: answer.lines.map((period) => labelled(period, answer.by, when)), series, bands: BANDS });
      show(figures, totals, ([head, ...rows]) => [table(head, rows)]);
    }
  };
}

const names = (periods) => distinct(periods.flatMap(({ counts }) => Object.keys(counts)));

function panel(title, note) {
  const [chart, figures] = [element("div", { className: "chart" }), element("div")];
  const node = element("section", { className: "panel" }, element("h2", {}, title, " ", element("small", {}, note)), chart, figures);
  return { node, figures, bars: new Bars(chart, `${title}: ${note}`) };
}

function labelled({ start, end, live, reliable }, by, when) {
  const shares = { seconds: end - start, live, reliable };
  if (by === "day") return { label: when.day(start), title: when.weekday(start), ...shares };
  const major = when.day(start) !== when.day(start - 1);
  return { label: major ? when.day(start) : when.hour(start), title: `${when.minute(start)} to ${when.hour(end)}`, major, ...shares };
}

function line(name, { lines, by }) {
  const ways = distinct(lines.flatMap(({ counts }) => Object.keys(own(counts, name) ?? {})));
  const labels = distinct(lines.flatMap(({ counts }) => Object.values(own(counts, name) ?? {}).flatMap(Object.keys))).sort();
  const values = (way, label) => lines.map(({ counts }) => own(own(own(counts, name), way), label) ?? 0);
  const series = labels
    .flatMap((label) => ways.map((way) => ({ name: labels.length > 1 ? `${way}: ${label}` : way, stack: way, values: values(way, label) })))
    .map((each, index) => ({ ...each, colour: PALETTE[index % PALETTE.length] }));
  const row = (title, some) => [title, ...ways.map((way) => sum(some.map((label) => sum(values(way, label)))).toLocaleString())];
  const totals = [["Class", ...ways], ...labels.map((label) => row(label, [label])), ...(labels.length === 1 ? [] : [row("All", labels)])];
  return { title: name, note: `crossings of this line each ${by}`, series, totals };
}

function zone(name, { zones, by }) {
  const column = (field) => zones.map(({ counts }) => own(counts, name)?.[field] ?? 0);
  const series = [{ name: "entries", stack: "", colour: PALETTE[2], values: column("entries") }];
  const totals = [["Entries", "Most inside at once"], [sum(column("entries")), Math.max(...column("peak"))].map((count) => count.toLocaleString())];
  return { title: name, note: `entries into this zone each ${by}`, series, totals };
}
