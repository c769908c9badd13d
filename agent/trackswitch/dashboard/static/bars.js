// A chart of counts by the hour or the day, in which a period that was not fully watched cannot pass for a quiet one.

import { Chart, svg, timeLabel, valueAxis } from "./axes.js";
import { percent } from "./words.js";

const LABEL_PX = 56;
/** Less time down or unreliable than this is not marked. */
const NOTICEABLE_S = 5;

export const BANDS = { down: "Time down or not yet set up", unreliable: "Time unreliable" };

export class Bars extends Chart {
  /**
   * Each period has a `label` for the axis, a `title`, its `seconds`, and its `live` and `reliable` shares.
   * A `major` one is labelled first. Each series has a value for each period. Those of one `stack` stand on each other.
   */
  paint({ periods, series }) {
    const stacks = [...Map.groupBy(series, ({ stack }) => stack).values()];
    const heights = periods.flatMap((_, index) => stacks.map((stack) => stack.reduce((sum, { values }) => sum + values[index], 0)));
    const { left, right, high, low, y, axis } = valueAxis(this.area, Math.max(4, ...heights), { least: 1 });
    const pitch = Math.min((right - left) / periods.length, 120);
    const width = (pitch * 0.8) / stacks.length;
    const every = [1, 2, 3, 4, 6, 12, 24, 48, 96, 168].find((count) => count * pitch >= LABEL_PX) ?? 336;
    const anchor = Math.max(0, periods.findIndex(({ major }) => major)) % every;
    const shade = (look, x, from, to, seconds) =>
      (to - from) * seconds > NOTICEABLE_S ? [svg("rect", { class: look, x, width: pitch, y: high + (low - high) * from, height: Math.max(3, (low - high) * (to - from)) })] : [];

    const parts = periods.flatMap(({ label, seconds, live, reliable }, index) => {
      const x = left + index * pitch;
      const bars = stacks.flatMap((stack, place) => {
        let below = 0;
        return stack.filter(({ values }) => values[index]).map(({ colour, values }) => {
          const [bottom, top] = [y(below), y((below += values[index]))];
          return svg("rect", { class: "bar", fill: colour, x: x + pitch * 0.1 + place * width, y: top, width, height: bottom - top });
        });
      });
      const labelled = index % every === anchor && x + pitch / 2 < right - LABEL_PX / 3;
      return [
        ...shade("down", x, 0, 1 - live, seconds),
        ...shade("unreliable", x, 1 - live, 1 - reliable, seconds),
        ...bars,
        ...(labelled ? [timeLabel(x + pitch / 2, low, label)] : []),
      ];
    });
    const index = this.pointer == null ? -1 : Math.floor((this.pointer - left) / pitch);
    const period = periods[index];
    if (period) parts.push(svg("rect", { class: "pointed", x: left + index * pitch, width: pitch, y: high, height: low - high }));
    this.area.replaceChildren(...axis, ...parts);
    if (!period) return null;
    const shares = { down: 1 - period.live, unreliable: period.live - period.reliable };
    const rows = [
      ...series.map(({ name, colour, values }) => [colour, name, values[index].toLocaleString()]),
      ...Object.entries(shares).flatMap(([look, share]) => (share * period.seconds > NOTICEABLE_S ? [[look, BANDS[look], percent(share)]] : [])),
    ];
    return { title: period.title, rows };
  }
}
