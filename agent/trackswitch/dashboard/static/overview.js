import { get, jpegAddress, remove, repeat } from "./api.js";
import { choose, element, notice, setText, show, template } from "./dom.js";
import { SILENT_ADVICE, duration, headline, inTrouble, plural } from "./words.js";

const MOST_THUMBNAILS = 24;

/** Builds the overview, and gives the function that brings it up to date. */
export function openOverview(root, signal) {
  root.replaceChildren(template("overview"));
  const grid = root.querySelector(".tiles");
  const search = root.querySelector("input");
  const nodes = new Map();
  const onScreen = new Set();
  const watcher = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) onScreen[isIntersecting ? "add" : "delete"](target);
  });
  signal.addEventListener("abort", () => watcher.disconnect());
  let fleet = null;
  let onlyTrouble = false;

  function place(tiles) {
    const wanted = new Set();
    let next = grid.firstChild;
    for (const tile of tiles) {
      const link = `#${new URLSearchParams({ host: tile.host, camera: tile.camera })}`;
      if (!nodes.has(link)) {
        nodes.set(link, Object.assign(template("tile").firstElementChild, { href: link }));
        watcher.observe(nodes.get(link));
      }
      const node = nodes.get(link);
      wanted.add(node);
      fill(node, tile);
      if (node === next) next = next.nextSibling;
      else grid.insertBefore(node, next);
    }
    for (const [link, node] of nodes) {
      if (wanted.has(node)) continue;
      watcher.unobserve(node);
      onScreen.delete(node);
      nodes.delete(link);
      node.remove();
    }
  }

  function update(latest = fleet) {
    if (!(fleet = latest)) return;
    const sought = search.value.trim().toLowerCase();
    const tiles = fleet.tiles.filter(
      (tile) => (!onlyTrouble || inTrouble(tile)) && `${tile.host} ${tile.camera}`.toLowerCase().includes(sought),
    );
    place(tiles);
    const none = fleet.tiles.length ? "No camera matches." : "Waiting for a daemon. Check that it is running, and its endpoint and keys.";
    setText(root.querySelector(".empty"), tiles.length ? "" : none);
    show(root.querySelector(".notices"), boxNotices(fleet), (all) => all.map(notice));
    root.querySelector(".boxes").hidden = !fleet.boxes.length;
    show(root.querySelector("tbody"), boxRows(fleet), (rows) => rows.map(boxRow));
  }

  search.oninput = () => update();
  choose(root.querySelectorAll("[data-show]"), (choice) => {
    onlyTrouble = choice.show === "trouble";
    update();
  });
  repeat(1000, signal, async () => {
    if (!fleet?.previews || document.hidden) return;
    const visible = [...grid.children].filter((node) => onScreen.has(node));
    await Promise.all(visible.slice(0, MOST_THUMBNAILS).map(thumbnail));
    for (const node of visible.slice(MOST_THUMBNAILS)) node.querySelector("img").hidden = true;
  });
  return update;
}

function fill(node, tile) {
  const { title, text, seconds } = headline(tile);
  const live = tile.state === "live";
  const predicted = live && tile.predicted != null ? tile.predicted.toFixed(2) : "";
  const texts = {
    name: tile.camera,
    host: tile.host,
    pill: title,
    since: seconds == null ? "" : `for ${duration(seconds)}`,
    advice: tile.state === "silent" ? "" : text,
    rate: live ? `${tile.fps.toFixed(0)} fps · ${tile.tracker ?? ""}` : "",
    trust: predicted && `F ${predicted}`,
  };
  for (const [part, words] of Object.entries(texts)) setText(node.querySelector(`.${part}`), words);
  if (node.dataset.level !== tile.level) node.dataset.level = tile.level;
  const meter = node.querySelector("meter");
  if (meter.title !== predicted) Object.assign(meter, { title: predicted, value: Number(predicted) });
}

async function thumbnail(node) {
  const image = node.querySelector("img");
  const key = Object.fromEntries(new URLSearchParams(node.hash.slice(1)));
  const { frame, jpeg } = await get("picture", { ...key, have: image.dataset.frame });
  if (jpeg) image.src = jpegAddress(jpeg);
  image.dataset.frame = frame;
  image.hidden = frame === null;
  if (jpeg) node.parentNode?.classList.add("pictured");
}

function boxNotices({ boxes, expected, history }) {
  const notices = boxes
    .filter((box) => box.silent_s !== null)
    .map((box) => ({ level: "down", title: `${box.host} is silent.`, text: `Nothing has come from it for ${duration(box.silent_s)}. ${SILENT_ADVICE}` }));
  for (const { host, about } of boxes) {
    if (about?.reload && about.reload !== "ok") notices.push({ level: "warning", title: `${host} refused its new config.`, text: about.reload });
    if (about?.history) notices.push({ level: "warning", title: `${host} has trouble with its history:`, text: `${about.history}.` });
  }
  if (history) notices.push({ level: "warning", title: "The dashboard has trouble with its history:", text: `${history}.` });
  if (boxes.length && boxes.length < expected) {
    const title = `${plural(boxes.length, "box has", "boxes have")} answered, from ${expected} endpoints.`;
    notices.push({ level: "warning", title, text: "The rest are down, lack a key, or share a host name." });
  }
  return notices;
}

const boxRows = ({ boxes, tiles }) =>
  boxes.map(({ host, silent_s: silent, about }) => ({
    host,
    level: silent === null ? "ok" : "down",
    rest: [tiles.filter((tile) => tile.host === host).length, (silent === null && about?.load.toFixed(2)) || "", about?.version ?? ""],
  }));

function boxRow({ host, level, rest }) {
  const state = element("span", { className: "pill", data: { level } }, level === "ok" ? "Online" : "Silent");
  const onclick = () => confirm(`Remove ${host}? Its events are kept, and it comes back if it is heard again.`) && remove("box", { host });
  const button = level === "ok" ? null : element("button", { onclick, ariaLabel: `Remove ${host}` }, "Remove");
  const cells = [[host], [state, " ", button], ...rest.map((cell) => [cell])];
  return element("tr", {}, ...cells.map((parts) => element("td", {}, ...parts)));
}
