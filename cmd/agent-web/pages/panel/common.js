// What the built-in panels share. Text goes into the page only as text nodes.
"use strict";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
/** Empty if the panel only shows. */
const inputId = main.dataset.input ?? "";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(string | Node | undefined)} children
 */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) element.append(child);
  return element;
}

/** What a form says in each phase that locks it. */
const LOCKED = new Map([
  ["sending", "Sending…"],
  ["sent", "Sent. It has not been read yet."],
  ["taken", "Sent. It has been read."],
  ["withdrawn", "This is no longer asked. What you wrote is kept, should it be asked again."],
]);

/**
 * @typedef {object} Form
 * @property {() => {text: string, label: string, meta?: object}} compose
 * @property {() => object} save all that has been entered
 * @property {(draft: any) => void} restore takes what save gave, here or in another panel, or {}
 */

/** Tells the page around us that the form has changed. */
let draftChanged = () => {};

/**
 * A card of fields and a button. The server keeps the draft, and says when the form is locked.
 * @param {string} action the button's words
 * @param {Node[]} fields
 * @param {Form} form
 */
function sendCard(action, fields, form) {
  const button = make("button", { id: "send", className: "primary" }, action);
  const status = make("span", {});
  const card = make("section", { className: "card send" }, ...fields,
    make("div", { className: "actions" }, button, status));
  /** @type {string | undefined} */
  let round;
  let phase = "open";
  /** @param {string} type @param {object} [more] */
  const post = (type, more) =>
    parent.postMessage({ localweb: true, type, input_id: inputId, draft: form.save(), ...more }, "*");
  /** @param {string} next @param {string} [failure] */
  const enter = (next, failure) => {
    phase = next;
    main.classList.toggle("locked", LOCKED.has(phase));
    for (const control of main.querySelectorAll("button:not(#tally), textarea, input:not([type=checkbox])"))
      control.toggleAttribute("disabled", LOCKED.has(phase));
    status.textContent = LOCKED.get(phase) ?? (failure ? `Not sent: ${failure}` : "");
    status.classList.toggle("failed", Boolean(failure) && !LOCKED.has(phase));
  };
  /** @param {{input_id?: string, phase: string, round?: string, draft?: object, own: boolean}} life */
  const follow = life => {
    if (life.input_id !== inputId) return enter("withdrawn");
    const anew = round !== undefined && round !== life.round;
    const differs = life.draft && JSON.stringify(life.draft) !== JSON.stringify(form.save());
    const first = round === undefined;
    if (anew || (differs && (first || !life.own || LOCKED.has(life.phase)))) form.restore(life.draft ?? {});
    round = life.round ?? "";
    if (anew || LOCKED.has(life.phase) || (phase !== "sending" && LOCKED.has(phase))) enter(life.phase);
  };

  status.setAttribute("role", "status");
  draftChanged = () => post("panel_draft");
  main.addEventListener("input", draftChanged);
  button.onclick = () => {
    post("panel_input", form.compose());
    enter("sending");
  };
  card.onkeydown = event => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) button.click();
  };
  addEventListener("message", ({ source, data }) => {
    if (source !== parent) return;
    if (data?.type === "panel_state") follow(data);
    if (data?.type === "panel_result" && phase === "sending") enter(data.failure ? "open" : "sent", data.failure);
  });
  return card;
}
