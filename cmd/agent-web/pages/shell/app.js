// The page around the panel. It alone holds the token, and it shows all of the state as text.
"use strict";

/**
 * @typedef {object} State
 * @property {string} title
 * @property {string} status
 * @property {string} session_id
 * @property {string} updated_at
 * @property {string} view where the frame may read panels
 * @property {string} active_panel
 * @property {number} panel_revision
 * @property {?string} active_input_id
 * @property {?string} active_choice_id
 * @property {number} choice_revision
 * @property {{id: string, label: string}[]} choices
 * @property {{label: string, value: string}[]} context
 */

const RECONNECT_MS = 1500;
const POLL_MS = 1200;
const CONTEXT_SHOWN = 4;
const STATUSES = new Map([
  ["idle", "Idle"], ["booting", "Starting"], ["running", "Working"], ["learning", "Learning"],
  ["reviewing", "Reviewing"], ["waiting_for_user", "Waiting for you"], ["error", "Error"],
]);

/** @param {string} selector */
const part = selector => /** @type {HTMLElement} */ (document.querySelector(selector));
const frame = /** @type {HTMLIFrameElement} */ (part("iframe"));
const token = takeToken();

/** @type {?State} */
let state = null;
/** What has become of the answer to the present question: sending, sent, error, or nothing yet. */
let delivery = "";
let connected = false;
/** What the frame and the buttons hold now. */
const shown = { panel: "", choice: "", question: "" };

/** Moves the token out of the address bar, where a screenshot would give it away. */
function takeToken() {
  const given = new URLSearchParams(location.search).get("token");
  try {
    if (given) sessionStorage.setItem("token", given);
    history.replaceState(null, "", location.pathname);
    return sessionStorage.getItem("token") ?? "";
  } catch {
    return given ?? ""; // storage is turned off
  }
}

/** @param {string} tag @param {...(string | Node)} children */
function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/**
 * Throws the server's words if it refuses.
 * @param {string} path @param {object} [body]
 */
async function request(path, body) {
  const reply = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { "X-Agent-Web-Token": token, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("the server does not answer; is agent-web serve running?");
  });
  const answer = await reply.json();
  if (!reply.ok) throw new Error(answer.detail);
  return answer;
}

function drawChannel() {
  const awaited = state?.active_choice_id || state?.active_input_id;
  const channel = !connected ? "error" : delivery || (awaited ? "waiting" : "ready");
  part("#channel").textContent = part("#channel").dataset.channel = channel;
}

/** @param {string} text @param {boolean} [failed] */
function note(text, failed = false) {
  part("#note").textContent = text;
  part("#note").classList.toggle("failed", failed);
  part("#end").hidden = !text && !part("#choices").childElementCount;
}

/**
 * Gives the reason why it failed, or nothing.
 * @param {string} path @param {object} body
 */
async function deliver(path, body) {
  const question = shown.question;
  let failure = "";
  delivery = "sending";
  drawChannel();
  await request(path, body).catch(error => { failure = error.message; });
  if (question === shown.question) delivery = failure ? "error" : "sent";
  drawChannel();
  return failure;
}

/** @param {?string} id @param {{id: string, label: string}} choice @param {HTMLElement} button */
async function choose(id, choice, button) {
  const buttons = part("#choices").querySelectorAll("button");
  const question = shown.question;
  for (const each of buttons) each.disabled = true;
  const failure = await deliver("/api/choice", { choice_id: id, value: choice.id });
  if (question !== shown.question) return;
  for (const each of buttons) each.disabled = !failure;
  button.classList.toggle("primary", !failure);
  note(failure ? `Not sent: ${failure}` : `Sent: ${choice.label}`, Boolean(failure));
  if (failure) button.focus();
}

/** @param {State} now */
function drawChoices(now) {
  const key = `${now.choice_revision} ${now.active_choice_id}`;
  if (key === shown.choice) return;
  shown.choice = key;
  part("#choices").replaceChildren(...now.choices.map((choice, index) => {
    const button = make("button", index < 9 ? make("kbd", `${index + 1}`) : "", choice.label);
    button.dataset.id = choice.id;
    button.onclick = () => choose(now.active_choice_id, choice, button);
    return button;
  }));
  part("#end").hidden = !now.choices.length && !part("#note").textContent;
}

/** @param {State} now */
function drawPanel(now) {
  const path = now.active_panel.split("/").map(encodeURIComponent).join("/");
  // The view changes when the server restarts, which is no reason to lose a half-written answer.
  const key = `${path}?revision=${now.panel_revision}`;
  if (key === shown.panel) return;
  shown.panel = key;
  part("#link").hidden = true;
  frame.contentWindow?.location.replace(now.view + key);
}

/** @param {State} now */
function draw(now) {
  const question = `${now.panel_revision} ${now.choice_revision}`;
  if (question !== shown.question || (now.active_input_id && !state?.active_input_id)) {
    delivery = "";
    if (question !== shown.question) note("");
  }
  shown.question = question;
  state = now;
  document.title = (now.status === "waiting_for_user" ? "● " : "") + now.title;
  part("#title").textContent = now.title;
  part("#status").textContent = STATUSES.get(now.status) ?? now.status;
  part("#status").dataset.status = now.status;
  part("#session").textContent = now.session_id;
  part("#panel").textContent = now.active_panel.replace(/^panels\/|\.html$/g, "");
  part("#updated").textContent = new Date(now.updated_at).toLocaleTimeString();
  part("#side").hidden = !now.context.length;
  part("#context").replaceChildren(...now.context.slice(0, CONTEXT_SHOWN)
    .map(item => make("li", make("b", item.label), item.value)));
  const rest = now.context.slice(CONTEXT_SHOWN);
  part("#more").textContent = rest.length ? `and ${rest.length} more` : "";
  part("#more").title = rest.map(item => `${item.label}: ${item.value}`).join("\n");
  drawPanel(now);
  drawChoices(now);
  report("");
}

/** @param {string} trouble empty if the state is arriving */
function report(trouble) {
  connected = !trouble;
  part("#alert").hidden = connected;
  part("#alert").textContent = trouble && `Not connected: ${trouble}`;
  drawChannel();
}

const refresh = () => request("/api/state").then(draw, error => report(error.message));

function follow() {
  const stream = new EventSource(`/api/stream?token=${encodeURIComponent(token)}`);
  stream.addEventListener("state", event => draw(JSON.parse(event.data)));
  stream.onerror = () => {
    stream.close();
    refresh().finally(() => setTimeout(follow, RECONNECT_MS)); // a stream does not say why it failed
  };
}

function poll() {
  refresh().finally(() => setTimeout(poll, POLL_MS));
}

/**
 * A panel cannot open an address; the user can, having seen it here.
 * @param {unknown} url
 */
function offerLink(url) {
  if (typeof url !== "string" || !/^(https?:\/\/|mailto:)/i.test(url)) return;
  const link = /** @type {HTMLAnchorElement} */ (part("#link a"));
  link.textContent = link.href = url;
  part("#link").hidden = false;
}

addEventListener("message", async ({ source, data }) => {
  if (source !== frame.contentWindow || data?.localweb !== true) return;
  if (data.type === "open_link") offerLink(data.url);
  if (data.type !== "panel_input") return;
  const { input_id = data.id, text, label, panel_id, meta } = data;
  const panel = shown.panel;
  const failure = await deliver("/api/panel-input", { input_id, text, label, panel_id, meta });
  if (panel !== shown.panel) return;
  note(failure ? `Not sent: ${failure}` : "Your answer was sent.", Boolean(failure));
  frame.contentWindow?.postMessage({ localweb: true, type: "panel_result", input_id, failure }, "*");
});

addEventListener("keydown", event => {
  if (event.ctrlKey || event.altKey || event.metaKey || !/^[1-9]$/.test(event.key)) return;
  part("#choices").querySelectorAll("button")[Number(event.key) - 1]?.click();
});

part("#link button").onclick = () => { part("#link").hidden = true; };
if ("EventSource" in window) follow();
else poll();
