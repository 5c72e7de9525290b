/// <reference path="pass.js" />
// The page around the panel. It alone holds the pass, and it shows all of the state as text.
"use strict";

/**
 * What has become of an awaited input. The server says so, and every tab shows the same.
 * @typedef {object} Life
 * @property {string} id
 * @property {"open" | "drafted" | "sent" | "taken" | "withdrawn"} phase
 * @property {string} [round] new each time that the input is asked for
 * @property {string} [answer] a choice's label, or a panel's text
 * @property {string} [value] a choice's id
 * @property {unknown} [draft]
 * @property {string} [author] the tab that wrote the draft
 */

/**
 * @typedef {object} State
 * @property {string} session
 * @property {Life} [choice_life]
 * @property {Life} [input_life]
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

const RETRY_MS = 1500;
const CONTEXT_SHOWN = 4;
const STATUSES = new Map([
  ["idle", "Idle"], ["booting", "Starting"], ["running", "Working"], ["learning", "Learning"],
  ["reviewing", "Reviewing"], ["waiting_for_user", "Waiting for you"], ["answered", "Answered"],
  ["error", "Error"],
]);

/** @param {string} selector */
const part = selector => /** @type {HTMLElement} */ (document.querySelector(selector));
const frame = /** @type {HTMLIFrameElement} */ (part("iframe"));
const tab = crypto.getRandomValues(new Uint32Array(2)).join("-");

/** @type {?State} */
let state = null;
let connected = false;
let sending = false, saving = false;
/** Why the answer to the present question could not be sent. */
let failure = "";
/** What the frame and the buttons hold now. */
const shown = { panel: "", choice: "", question: "" };

/** @param {string} path */
const inSession = path => `${path}?session=${encodeURIComponent(recall("session"))}`;

/** @param {string} tag @param {...(string | Node)} children */
function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/** @param {string} path @param {object} [body] */
async function request(path, body) {
  return fetchJson(inSession(path), {
    method: body ? "POST" : "GET",
    headers: { "X-Agent-Web-Token": await currentPass(), "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  });
}

/** @param {string | undefined} phase */
const isOpen = phase => phase === "open" || phase === "drafted";

/** @param {Life | undefined} life @param {string} sent */
function wordsFor(life, sent) {
  if (life?.phase === "sent") return `${sent}. It has not been read yet.`;
  if (life?.phase === "taken") return `${sent}. It has been read.`;
  return life?.phase === "withdrawn" ? "The question has been withdrawn." : "";
}

/** Shows what has become of the answers. */
function drawLives() {
  const choice = state?.choice_life, input = state?.input_life;
  const phases = [choice?.phase, input?.phase];
  const channel = !connected || failure ? "error" : sending ? "sending" : phases.some(isOpen) ? "waiting"
    : phases.includes("sent") ? "sent" : "ready";
  part("#channel").textContent = part("#channel").dataset.channel = channel;
  for (const button of part("#choices").querySelectorAll("button")) {
    button.disabled = sending || choice?.phase !== "open";
    button.classList.toggle("primary", button.dataset.id === choice?.value);
  }
  const words = choice ? wordsFor(choice, `Sent: ${choice.answer}`) : wordsFor(input, "Your answer was sent");
  part("#note").textContent = failure || words;
  part("#note").classList.toggle("failed", Boolean(failure));
  part("#sent").hidden = input?.phase !== "sent";
  part("#sent pre").textContent = input?.answer ?? "";
  part("#end").hidden = !part("#note").textContent && !part("#choices").childElementCount && part("#sent").hidden;
}

/**
 * The draft that this tab has typed for the present round and the server has not yet taken.
 * @returns {{input_id: string, round?: string, draft: unknown} | undefined}
 */
function unsavedDraft() {
  const unsaved = JSON.parse(recall("draft") || "null"), life = state?.input_life;
  const wanted = life && life.phase !== "sent" && life.phase !== "taken";
  return wanted && unsaved?.input_id === life.id && unsaved.round === life.round ? unsaved : undefined;
}

/** One request at a time, so that an older draft never overtakes a newer. */
async function saveDraft() {
  const unsaved = unsavedDraft(), text = recall("draft");
  if (saving || !unsaved) return;
  saving = true;
  const refusal = await request("/api/draft", { ...unsaved, author: tab }).then(() => null, error => error);
  saving = false;
  if (refusal?.status && refusal.status !== 409) {
    failure = `The draft is kept only in this tab: ${refusal.message}`;
    drawLives();
  }
  if (refusal) return; // the next state, or the next key, tries again
  if (recall("draft") === text) keep("draft", "");
  else saveDraft();
}

function tellPanel() {
  const life = state?.input_life, unsaved = unsavedDraft();
  frame.contentWindow?.postMessage({
    localweb: true, type: "panel_state", input_id: life?.id, phase: life?.phase, round: life?.round,
    draft: unsaved ? unsaved.draft : life?.draft, own: Boolean(unsaved) || life?.author === tab,
  }, "*");
}

/**
 * Gives the reason why it failed, or nothing.
 * @param {string} path @param {object} body
 */
async function deliver(path, body) {
  const question = shown.question;
  sending = true;
  failure = "";
  drawLives();
  // The alert says why the server is out of reach. These words must stay true when it is back.
  const reason = await request(path, body)
    .then(() => "", error => error.status ? error.message : "the server could not be reached; try again");
  sending = false;
  if (reason && question === shown.question) failure = `Not sent: ${reason}`;
  drawLives();
  return reason;
}

/** @param {State} now */
function drawChoices(now) {
  // Until a panel has been published, a choice has the stage.
  document.body.classList.toggle("only-choice", now.panel_revision === 1 && now.choices.length > 0);
  part("#question").textContent = now.title === "agent-web" ? "Choose one" : now.title;
  const key = `${now.choice_revision} ${now.active_choice_id}`;
  if (key === shown.choice) return;
  shown.choice = key;
  part("#choices").replaceChildren(...now.choices.map((choice, index) => {
    const button = make("button", index < 9 ? make("kbd", `${index + 1}`) : "", choice.label);
    const body = { choice_id: now.active_choice_id, value: choice.id, round: now.choice_life?.round };
    button.dataset.id = choice.id;
    button.onclick = async () => {
      if (await deliver("/api/choice", body)) button.focus();
    };
    return button;
  }));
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
  const question = [now.choice_life, now.input_life].map(life => `${life?.round} ${life?.phase}`).join();
  if (question !== shown.question) failure = "";
  shown.question = question;
  keep("session", now.session);
  state = now;
  const phases = [now.choice_life?.phase, now.input_life?.phase];
  const answered = phases.includes("sent") && !phases.some(isOpen);
  const status = answered && now.status === "waiting_for_user" ? "answered" : now.status;
  document.title = (status === "waiting_for_user" ? "● " : "") + now.title;
  part("#title").textContent = now.title;
  part("#status").textContent = STATUSES.get(status) ?? status;
  part("#status").dataset.status = status;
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
  tellPanel();
  saveDraft();
}

/** @param {string} trouble empty if the state is arriving */
function report(trouble) {
  connected = !trouble;
  part("#alert").hidden = connected;
  part("#alert").textContent = trouble && `Not connected: ${trouble}`;
  drawLives();
}

/** @type {EventSource | undefined} */
let stream;
let retry = 0;

function unfollow() {
  stream?.close();
  clearTimeout(retry);
}

function followLater() {
  unfollow();
  retry = setTimeout(follow, RETRY_MS);
}

/** Shows the state, or why there is none, which a stream does not say. */
function poll() {
  unfollow();
  request("/api/state").then(draw, error => report(error.message)).finally(followLater);
}

/** A hidden tab polls: a browser allows a server six connections, and each stream holds one. */
function follow() {
  if (document.hidden) return poll();
  currentPass().then(pass => {
    unfollow();
    stream = new EventSource(`${inSession("/api/stream")}&token=${encodeURIComponent(pass)}`);
    stream.addEventListener("state", event => draw(JSON.parse(event.data)));
    stream.onerror = poll;
  }, error => {
    report(error.message);
    followLater();
  });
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
  const { input_id = data.id, text, label, panel_id, meta, draft } = data;
  const round = state?.input_life?.round;
  if (data.type === "panel_draft") {
    keep("draft", JSON.stringify({ input_id, round, draft }));
    saveDraft();
  } else if (data.type === "panel_input") {
    const panel = shown.panel;
    const reason = await deliver("/api/panel-input", { input_id, text, label, panel_id, meta, draft, round, author: tab });
    if (panel === shown.panel)
      frame.contentWindow?.postMessage({ localweb: true, type: "panel_result", input_id, failure: reason }, "*");
  }
});

addEventListener("keydown", event => {
  if (event.ctrlKey || event.altKey || event.metaKey || !/^[1-9]$/.test(event.key)) return;
  part("#choices").querySelectorAll("button")[Number(event.key) - 1]?.click();
});

takeAddress();
sharePass(follow);
frame.onload = tellPanel;
part("#link button").onclick = () => { part("#link").hidden = true; };
document.onvisibilitychange = follow;
follow();
