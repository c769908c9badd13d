// How states and times are put to an operator.

const ALARMS = new Map([
  ["SignalLoss", "No signal"],
  ["GlobalSceneChange", "Covered or moved"],
  ["ImageTooDark", "Too dark"],
  ["ImageTooBright", "Too bright"],
  ["ImageTooBlurry", "Blurred"],
  ["ImageFrozen", "Frozen"],
  ["ImageTooNoisy", "Noisy"],
  ["TrackingUnreliable", "Tracking unreliable"],
]);
const STATES = new Map([
  ["connecting", "Connecting"],
  ["lost", "No signal"],
  ["ended", "Ended"],
]);

export const SILENT_ADVICE = "Check the box's power and network, and that its daemon is running.";
export const alarmTitle = (name) => ALARMS.get(name) ?? name;
export const inTrouble = (tile) => ["down", "alarm", "warning"].includes(tile.level);
export const plural = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

export function duration(seconds) {
  if (seconds < 90) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

export function clock(unixSeconds) {
  const date = new Date(unixSeconds * 1000);
  const time = date.toLocaleTimeString([], { hourCycle: "h23" });
  if (date.toDateString() === new Date().toDateString()) return time;
  return `${date.toLocaleDateString([], { month: "short", day: "numeric" })} ${time}`;
}

/** A status's detail may begin with an address, which keeps its case. */
const sentence = (detail) => (detail ? `${detail.replace(/^the /, "The ").replace(/\.$/, "")}.` : "");

/** All that is wrong with a camera, the gravest first. */
export function troubles(tile) {
  const { state, silent_s: seconds } = tile;
  if (state === "silent") return [{ title: "Box silent", text: SILENT_ADVICE, seconds }];
  if (state === "ended" && seconds != null) return [{ title: "Daemon stopped", text: "It was shut down. Start it again to see this camera.", seconds }];
  if (state === "unreported") return [{ title: "Not reported", text: "Its box no longer mentions this camera.", seconds }];
  const found = tile.alarms.map((alarm) => ({ title: alarmTitle(alarm.name), text: alarm.detail, seconds: alarm.for_s }));
  if (state !== "live" && !tile.alarms.some((alarm) => alarm.name === "SignalLoss")) {
    found.unshift({ title: STATES.get(state) ?? state, text: sentence(tile.detail) });
  } else if (state === "live" && tile.detail) {
    found.push({ title: "Degraded", text: sentence(tile.detail) });
  }
  return found;
}

export function headline(tile) {
  const [first, ...more] = troubles(tile);
  if (!first) return { title: tile.learning ? "Learning the view" : "Healthy", text: "" };
  return { ...first, title: more.length ? `${first.title} +${more.length}` : first.title };
}
