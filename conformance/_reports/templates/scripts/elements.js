// The parts that pages are built from. Every string from the data reaches a page as a text node, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const words = (status) => status.replaceAll("_", " ");
const number = (count) => count.toLocaleString("en");
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const distinct = (values) => [...new Set(values)].filter(Boolean);
const MILLISECONDS_OF_FEEDBACK = 1500;

function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const muted = (...children) => el("p", {className: "muted"}, children);

// Draws a long list a page at a time, so that its length costs nothing until someone asks for more.
// With a `key`, how much is shown is kept in the history, and so outlives a reload.
function paged(container, items, draw, size, key) {
  const [length, before] = history.state?.shown?.[key] ?? [];
  let shown = 0;
  const more = el("button", {className: "more"});
  function extend(count) {
    const added = items.slice(shown, shown + count).map(draw);
    container.append(...added);
    shown += count;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    more.hidden = shown >= items.length;
    return added;
  }
  more.onclick = () => {
    const [first] = extend(size * 5);
    if (key) history.replaceState({...history.state, shown: {...history.state?.shown, [key]: [items.length, shown]}}, "");
    first.tabIndex = -1;
    first.focus({preventScroll: true});
  };
  extend(length === items.length ? before : size);
  return more;
}

// A name and a result under each title. Where these do not fit on one line, the name gets a line of its own.
function grid(first, titles, items, cellsOf, size, key) {
  const head = el("thead", {}, el("tr", {}, [first, ...titles].map((title) => el("th", {scope: "col"}, title))));
  const body = el("tbody");
  function line(item) {
    const drawn = el("tr", {}, cellsOf(item));
    // On a phone the cells wrap, and each then shows its own title.
    titles.forEach((title, n) => (drawn.children[n + 1].dataset.title = title));
    return drawn;
  }
  const more = paged(body, items, line, size, key);
  const width = titles.length <= 2 ? "few" : titles.length <= 7 ? "several" : "many";
  return [el("table", {className: `grid ${width}`, style: `--columns: ${titles.length || 1}`}, head, body), more];
}

function fold(summary, content, open) {
  const details = el("details", {}, el("summary", {}, summary));
  details.fill = () => details.children.length === 1 && details.append(el("div", {}, content()));
  details.addEventListener("toggle", details.fill);
  if (open) unfold(details);
  return details;
}

function unfold(details) {
  details.open = true;
  details.fill?.();
}

function block(title, content, ...buttons) {
  return content && el("div", {}, el("h4", {}, title, buttons), el("pre", {}, content));
}

function copyable(title, text) {
  const button = el("button", {className: "copy", ariaLive: "polite"}, "Copy");
  const whole = block(title, text, button);
  let reset;
  button.onclick = async () => {
    getSelection().selectAllChildren(whole.lastChild);
    // A page that is served over plain HTTP has no clipboard.
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    button.textContent = copied ? "Copied" : "Selected";
    clearTimeout(reset);
    reset = setTimeout(() => (button.textContent = "Copy"), MILLISECONDS_OF_FEEDBACK);
  };
  return whole;
}
