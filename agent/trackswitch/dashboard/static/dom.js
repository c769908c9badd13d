// Whatever a box sends reaches the page as text nodes, and never as markup.

export function element(tag, properties = {}, ...children) {
  const { data = {}, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  Object.assign(made.dataset, data);
  made.append(...children.filter((child) => child != null));
  return made;
}

export const template = (id) => document.getElementById(id).content.cloneNode(true);

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const shown = new WeakMap();

/** Rebuilds a node only when its data has changed, which keeps the reader's selection and scrolling. */
export function show(node, data, build) {
  const signature = JSON.stringify(data);
  if (shown.get(node) === signature) return;
  shown.set(node, signature);
  node.replaceChildren(...build(data));
}

/** Makes a row of buttons act as one choice. */
export function choose(buttons, onChoice) {
  for (const button of buttons) {
    button.onclick = () => {
      for (const other of buttons) other.ariaPressed = other === button;
      onChoice(button.dataset);
    };
  }
}

/** A sentence's parts, with what stands in backticks set as code. */
export const prose = (text) => text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

/** Each cell carries its heading, by which a wide table is laid out on a phone. */
export function table(headings, rows) {
  const row = (cells) => element("tr", {}, ...cells.map((cell, index) => element("td", { data: { heading: headings[index] } }, cell)));
  const head = element("thead", {}, element("tr", {}, ...headings.map((heading) => element("th", {}, heading))));
  return element("table", {}, head, element("tbody", {}, ...rows.map(row)));
}

export const notice = ({ level, title, text }) =>
  element("p", { className: "notice", data: { level } }, element("strong", {}, title), " ", ...prose(text));

export const cssColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
