import { get, repeat } from "./api.js";
import { openCamera } from "./camera.js";
import { setText } from "./dom.js";
import { openOverview } from "./overview.js";
import { inTrouble } from "./words.js";

const summary = document.getElementById("summary");
let leaving = new AbortController();
let showFleet = null;
let fleet = null;

function route() {
  leaving.abort();
  leaving = new AbortController();
  const place = new URLSearchParams(location.hash.slice(1));
  const root = document.querySelector("main");
  showFleet = null;
  if (place.has("camera")) {
    openCamera(root, { host: place.get("host"), camera: place.get("camera") }, leaving.signal);
  } else {
    showFleet = openOverview(root, leaving.signal);
    if (fleet) showFleet(fleet);
  }
  scrollTo(0, 0);
}

function summarise(tiles) {
  const troubled = tiles.filter(inTrouble).length;
  const healthy = tiles.filter((tile) => tile.level === "ok").length;
  summary.dataset.level = troubled || healthy === tiles.length ? (tiles[0]?.level ?? "idle") : "idle";
  const verdict = troubled ? `${troubled === 1 ? "needs" : "need"} attention` : "healthy";
  setText(summary, tiles.length ? `${troubled || healthy} of ${tiles.length} ${verdict}` : "No cameras yet");
  document.title = troubled ? `(${troubled}) trackswitch` : "trackswitch";
}

addEventListener("hashchange", route);
route();
repeat(1000, new AbortController().signal, async () => {
  const answer = await get("overview").catch(() => null);
  document.getElementById("offline").hidden = Boolean(answer);
  document.body.classList.toggle("stale", !answer);
  if (!answer) return setText(document.querySelector("title"), "(offline) trackswitch");
  fleet = answer;
  summarise(fleet.tiles);
  showFleet?.(fleet);
});
