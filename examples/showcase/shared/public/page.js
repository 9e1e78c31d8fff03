const find = (selector) => document.querySelector(selector);
const log = find("#messages");
const messages = [];
const state = { basket: [], giftMessage: "" };
/** The progress list of the task in hand, which the agent updates in place. */
let progressList;

/** Strings become text nodes, so nothing that the model writes is ever read as HTML. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function addEntry(className, ...children) {
  return log.appendChild(element("div", { className }, ...children));
}

function answerButton(label, answer, className = "") {
  return element("button", { type: "button", className, onclick: () => send(answer) }, label);
}

const renderers = {
  text({ text }) {
    (log.querySelector(".assistant:last-child") ?? addEntry("assistant")).append(text);
  },
  card: ({ card }) => addEntry("card order", card),
  advice: ({ advice }) => addEntry("card advice", element("h2", {}, "Product specialist"), advice),
  error: ({ error }) => addEntry("card error", error),
  question({ question }) {
    const buttons = [answerButton("Approve", "yes", "primary"), answerButton("Reject", "no")];
    addEntry("card question", question, element("div", { className: "buttons" }, ...buttons));
  },
  chart({ chart: { title, bars } }) {
    const max = Math.max(...bars.map((bar) => bar.value));
    const rows = bars.map(({ label, value }) =>
      element("label", {}, `${label}: ${value}`, element("meter", { max, value })),
    );
    addEntry("card chart", element("h2", {}, title), ...rows);
  },
  progress({ progress: { steps, done } }) {
    progressList ??= addEntry("card progress");
    const items = steps.map((step, index) => element("li", { className: index < done ? "done" : "" }, step));
    progressList.replaceChildren(element("h2", {}, `${done} of ${steps.length} done`), element("ol", {}, ...items));
  },
  state(event) {
    Object.assign(state, event.state);
    find("#basket").replaceChildren(...state.basket.map((item) => element("li", {}, item)));
    find("#gift-message").textContent = state.giftMessage;
  },
};

function render(event) {
  renderers[event.type](event);
  log.scrollTop = log.scrollHeight;
}

async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const frames = (unfinished + read.value).split("\n\n");
    unfinished = frames.pop();
    for (const frame of frames) yield JSON.parse(frame.slice("data: ".length));
  }
}

function setBusy(busy) {
  log.setAttribute("aria-busy", String(busy));
  for (const button of document.querySelectorAll("button")) button.disabled = busy;
}

async function send(line) {
  const openQuestion = log.querySelector(".question .buttons");
  if (openQuestion) openQuestion.remove();
  else progressList = undefined;
  setBusy(true);
  find("#suggestions").hidden = true;
  find("#line").focus();
  addEntry("user", line).scrollIntoView({ block: "nearest" });
  messages.push({ role: "user", content: line });

  let said = "";
  try {
    const response = await fetch("chat", {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ messages, state: { ...state, note: find("#note").value } }),
    });
    if (!response.ok) throw new Error(`The server answered ${response.status}.`);
    for await (const event of eventsOf(response)) {
      said += event.text ?? event.question ?? "";
      render(event);
    }
  } catch (error) {
    console.error(error);
    render({ type: "error", error: "The shop did not answer. Please try again." });
  }
  if (said) messages.push({ role: "assistant", content: said });
  setBusy(false);
}

find("#composer").addEventListener("submit", (event) => {
  event.preventDefault();
  const line = find("#line").value.trim();
  event.target.reset();
  if (line) void send(line);
});

for (const suggestion of find("#suggestions").children) {
  suggestion.addEventListener("click", () => send(suggestion.textContent));
}
