// Building the page. A string only ever becomes a text node, so stored text cannot become markup.

export const $ = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("p.muted", {title: "a"}, "text")`. Falsy children are left out. */
export function h(kind, options, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(options ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== undefined && value !== null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

/** Replaces the children. If one had the focus, its successor with the same `data-key` gets it. */
export function fill(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...present(children));
  if (key) parent.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/** Marks one button of a group as chosen, and makes it the group's one stop for the Tab key. */
export function choose(group, isChosen, attribute = "aria-pressed") {
  const buttons = [...group.querySelectorAll("button")];
  const stop = buttons.find((button) => button === document.activeElement) ?? buttons.find(isChosen) ?? buttons[0];
  for (const button of buttons) {
    button.setAttribute(attribute, isChosen(button));
    button.tabIndex = button === stop ? 0 : -1;
  }
}

/** The arrow keys, Home and End move the focus among a group's buttons. */
export function arrowKeys(group, moved = () => {}) {
  group.addEventListener("keydown", (event) => {
    const buttons = [...group.querySelectorAll("button")];
    const at = buttons.indexOf(event.target);
    const to = { ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined || at < 0 || event.altKey) return;
    event.preventDefault();
    const next = buttons.at(to % buttons.length);
    for (const button of buttons) button.tabIndex = button === next ? 0 : -1;
    next.focus();
    moved(next);
  });
}

/** Wires a tab list to its panels, and returns the function that shows one by its id. */
export function tabs(list, shown = () => {}) {
  const panelOf = (tab) => tab.getAttribute("aria-controls");
  function show(panel) {
    choose(list, (tab) => panelOf(tab) === panel, "aria-selected");
    for (const tab of list.children) $(panelOf(tab)).hidden = panelOf(tab) !== panel;
    shown(panel);
  }
  for (const tab of list.children) tab.addEventListener("click", () => show(panelOf(tab)));
  arrowKeys(list, (tab) => show(panelOf(tab)));
  show(panelOf(list.children[0]));
  return show;
}

export const clip = (text, most) => (text.length > most ? `${text.slice(0, most - 1).trimEnd()}…` : text);

export const number = (value) => value.toLocaleString("en");

export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

/** The server's messages begin in lower case, and have no full stop. A file's name keeps its case. */
export const sentence = (text) => text.replace(/^[a-z](?=[a-z]*[ :])/, (first) => first.toUpperCase()).replace(/(?<![.?!…])$/, ".");

/** The text, with each of these words marked wherever it occurs. */
export function marked(text, words) {
  const escaped = words.split(/\s+/).filter(Boolean).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  if (!escaped.length) return text;
  return text.split(new RegExp(`(${escaped.join("|")})`, "i")).map((part, index) => (index % 2 ? h("mark", null, part) : part));
}
