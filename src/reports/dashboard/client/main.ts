// Runs in the browser. The server draws the page; this keeps it current and adds the keys.

const MOVES: Record<string, [rows: number, columns: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** Parts that the user folded or unfolded. The others follow the server, which unfolds more for a red result. */
const toggled = new WeakSet<Element>();

let drawing: Promise<void> = Promise.resolve();
let waiting = false;
let events: EventSource | undefined;

/** One fetch at a time, and at most one more behind it. */
function redraw(): Promise<void> {
  if (waiting) return drawing;
  waiting = true;
  return (drawing = drawing.then(draw).catch(() => showConnection(false)));
}

async function draw(): Promise<void> {
  waiting = false;
  const response = await fetch(location.href);
  if (!response.ok) throw new Error(`status ${response.status}`);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const focused = document.activeElement;
  document.title = fresh.title;
  patchChildren(document.body, fresh.body);
  if (focused && focused !== document.activeElement) {
    const heir = document.getElementById(focused.id) ?? document.querySelector<HTMLElement>(".cell");
    heir?.focus({ preventScroll: true });
  }
  showConnection(events?.readyState === EventSource.OPEN);
}

/** Changes only what differs, so that focus, selection, scrolling and folded parts stay as the user left them. */
function patchChildren(parent: Element, fresh: Element): void {
  const wanted = Array.from(fresh.childNodes);
  const keys = new Set(wanted.map(keyOf));
  for (const child of Array.from(parent.childNodes)) if (!keys.has(keyOf(child))) child.remove();
  for (const [index, node] of wanted.entries()) {
    const present = parent.childNodes[index];
    if (present && keyOf(present) === keyOf(node)) patch(present, node);
    else parent.insertBefore(node, present ?? null);
  }
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

function keyOf(node: Node): string {
  return node instanceof Element ? `${node.nodeName}#${node.id}` : node.nodeName;
}

function patch(node: Node, fresh: Node): void {
  if (!(node instanceof Element && fresh instanceof Element)) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  if (node.id === "connection") return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if ((name === "open" && toggled.has(node)) || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  patchChildren(node, fresh);
}

function showConnection(live: boolean): void {
  const status = document.getElementById("connection");
  const text = live ? "● Live" : "○ Not connected. Is tableread dashboard running?";
  if (!status || status.textContent === text) return;
  status.textContent = text;
  status.className = live ? "green" : "red";
}

/** A browser allows a host few connections, so a hidden tab gives up its own. */
function listen(): void {
  events?.close();
  if (document.hidden) return;
  events = new EventSource("/events");
  events.addEventListener("message", () => void redraw());
  events.addEventListener("error", () => showConnection(false));
}

async function follow(link: HTMLAnchorElement): Promise<void> {
  const opener = document.querySelector<HTMLElement>(".matrix [aria-current]");
  const opens = link.closest(".matrix") !== null;
  history.pushState(null, "", link.href);
  await redraw();
  if (opens) showOpenCell();
  else if (link.matches(".close")) opener?.focus();
}

/** The nearest cell in a direction, past those that the config does not declare. */
function neighbour(from: HTMLTableCellElement, [down, right]: [number, number]): HTMLElement | undefined {
  const rows = from.closest("table")?.rows;
  const row = from.closest("tr")?.rowIndex ?? 0;
  for (let step = 1; ; step++) {
    const cell = rows?.[row + down * step]?.cells[from.cellIndex + right * step];
    const link = cell?.querySelector("a");
    if (!cell || link) return link ?? undefined;
  }
}

/** Focus alone would scroll to the middle of a tall cell, past its diagnosis. */
function showOpenCell(): void {
  const cell = document.querySelector<HTMLElement>(".cell");
  cell?.focus({ preventScroll: true });
  const top = cell?.getBoundingClientRect().top ?? 0;
  if (top < 0 || top > innerHeight / 2) cell?.scrollIntoView();
}

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element)) return;
  const part = event.target.closest("summary")?.parentElement;
  if (part) toggled.add(part);
  const link = event.target.closest("a");
  if (link?.pathname !== "/" || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  void follow(link);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") document.querySelector<HTMLElement>(".close")?.click();
  const move = MOVES[event.key];
  const cell = document.activeElement?.closest<HTMLTableCellElement>(".matrix td");
  if (!move || !cell) return;
  event.preventDefault();
  neighbour(cell, move)?.focus();
});

addEventListener("popstate", () => void redraw());
document.addEventListener("visibilitychange", listen);
listen();
// A link may name a cell, which a narrow window has below the matrix.
showOpenCell();
