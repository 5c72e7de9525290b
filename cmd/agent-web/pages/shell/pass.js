// What a tab stores, and how it knows its server from whoever else has the port: see server/pass.c.
"use strict";

const NO_ANSWER = "the server does not answer. This tab goes on when 'agent-web serve' does";
const STRANGER = "another program has this port now. Open the address that 'agent-web serve' prints";
const OUTDATED = "this tab has no pass for this server. Open the address that 'agent-web serve --detach' prints";

/** @type {Map<string, string>} */
const kept = new Map();
/** Never stored and never sent. */
let serverKey = "";

/** @param {string} name */
function recall(name) {
  try {
    return kept.get(name) ?? sessionStorage.getItem(name) ?? "";
  } catch {
    return ""; // storage is turned off
  }
}

/**
 * Keeps a text for this tab, through reloads.
 * @param {string} name @param {string} text
 */
function keep(name, text) {
  kept.set(name, text);
  try {
    sessionStorage.setItem(name, text);
  } catch {
    // It lasts until a reload, then.
  }
}

/** Moves the pass out of the address bar, where a screenshot would give it away. */
function takeAddress() {
  const given = new URLSearchParams(location.search);
  if (!given.has("token") && !given.has("session")) return;
  keep("session", given.get("session") ?? "");
  keep("pass", given.get("token") ?? recall("pass"));
  given.delete("token");
  history.replaceState(null, "", `${given}` ? `?${given}` : location.pathname);
}

const otherTabs = new BroadcastChannel("pass");

/**
 * A tab whose pass is missing or outdated asks the others for theirs, with an empty message.
 * @param {() => void} received
 */
function sharePass(received) {
  otherTabs.onmessage = ({ data }) => {
    if (serverKey && !data) currentPass().then(pass => otherTabs.postMessage(pass), () => {});
    if (serverKey || !data || data === recall("pass")) return;
    keep("pass", data);
    received();
  };
}

/**
 * Throws the server's words, and its status, if it refuses.
 * @param {string} path @param {RequestInit} [options]
 */
async function fetchJson(path, options) {
  const reply = await fetch(path, options).catch(() => {
    throw new Error(NO_ANSWER);
  });
  const answer = await reply.json().catch(() => {
    throw new Error(STRANGER);
  });
  if (!reply.ok) throw Object.assign(new Error(answer?.detail), { status: reply.status });
  return answer;
}

/** @param {string} purpose @param {string} subject */
async function derive(purpose, subject) {
  const bytes = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(`${serverKey} ${purpose} ${subject}`));
  return Array.from(new Uint8Array(bytes), byte => byte.toString(16).padStart(2, "0")).join("");
}

async function fetchKey() {
  try {
    serverKey = (await fetchJson("/api/key", { headers: { Authorization: `Bearer ${recall("pass")}` } })).key;
  } catch (error) {
    if (!Object.hasOwn(Object(error), "status")) throw error;
    otherTabs.postMessage("");
    throw new Error(OUTDATED);
  }
}

/** Comes before each request, and throws unless the server is ours. */
async function currentPass() {
  // A page from another machine has no crypto.subtle, so its first pass is its last.
  if (!serverKey || !crypto.subtle) await fetchKey();
  if (!crypto.subtle) return recall("pass");
  const challenge = crypto.randomUUID();
  const answer = await fetchJson(`/api/proof/${challenge}`).catch(error => {
    if (!error.status) throw error;
  });
  if (answer?.proof !== await derive("proof", `${answer?.run} ${challenge}`)) throw new Error(STRANGER);
  keep("pass", await derive("pass", answer.run));
  return recall("pass");
}
