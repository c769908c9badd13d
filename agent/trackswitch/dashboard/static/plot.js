// A chart of lines against time. Pointing at it shows the values at that moment.

import { Chart, svg, timeLabel, valueAxis } from "./axes.js";
import { clock } from "./words.js";

const TIME_STEPS_S = [10, 30, 60, 120, 300, 600, 900, 1800];
const TICK_PX = 70;

export class Plot extends Chart {
  /** Times are in seconds. Each series has a value for each time, or null for a gap. A mark with `until` is a band. */
  paint({ times, series, start, end, top, marks, suffix, words, stepped }) {
    const { left, right, high, low, y, axis } = valueAxis(this.area, top, { suffix });
    const x = (time) => left + (right - left) * Math.min(1, Math.max(0, (time - start) / (end - start)));
    const upright = (time, kind) => svg("line", { class: kind, x1: x(time), x2: x(time), y1: high, y2: low });
    const band = (time, until) => svg("rect", { class: "band", x: x(time), y: high, width: Math.max(1, x(until) - x(time)), height: low - high });
    const point = (value, index, values) => {
      if (value == null) return "";
      const [across, down] = [x(times[index]).toFixed(1), y(value).toFixed(1)];
      return values[index - 1] == null ? `M${across} ${down}` : stepped ? `H${across}V${down}` : `L${across} ${down}`;
    };
    const distance = (index) => Math.abs(x(times[index]) - this.pointer);
    const pointed = this.pointer != null && times.length > 0;
    const nearest = pointed ? times.reduce((best, _, index) => (distance(index) < distance(best) ? index : best), 0) : null;

    const step = TIME_STEPS_S.find((seconds) => ((right - left) * seconds) / (end - start) >= TICK_PX) ?? TIME_STEPS_S.at(-1);
    for (let time = Math.ceil(start / step) * step; x(time) < right - TICK_PX / 3; time += step) {
      axis.push(timeLabel(x(time), low, new Date(time * 1000).toLocaleTimeString([], { hourCycle: "h23", timeStyle: step < 60 ? "medium" : "short" })));
    }
    this.area.replaceChildren(
      ...axis,
      ...marks.map(({ time, until }) => (until == null ? upright(time, "mark") : band(time, until))),
      ...series.map(({ values, colour, width }) => svg("path", { d: values.map(point).join(""), stroke: colour, "stroke-width": width })),
      ...(pointed ? [upright(times[nearest], "cursor")] : []),
    );
    return pointed && { title: clock(times[nearest]), rows: series.map(({ name, colour, values }) => [colour, name, words(values[nearest])]) };
  }
}
