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

export const notice = ({ level, title, text }) =>
  element("p", { className: "notice", data: { level } }, element("strong", {}, title), " ", text);

export const cssColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
