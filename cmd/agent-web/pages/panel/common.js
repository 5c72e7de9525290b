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

/**
 * A card of fields and a button. Once the answer has been delivered, the panel's controls lock.
 * @param {string} action the button's words
 * @param {Node[]} fields
 * @param {() => {text: string, label: string, meta?: object}} compose
 */
function sendCard(action, fields, compose) {
  const button = make("button", { id: "send", className: "primary", title: "Ctrl+Enter" }, action);
  const status = make("span", {});
  status.setAttribute("role", "status");
  /** @param {boolean} locked @param {string} words */
  const lock = (locked, words) => {
    main.classList.toggle("locked", locked);
    for (const control of main.querySelectorAll("button, textarea, input:not([type=checkbox])"))
      control.toggleAttribute("disabled", locked);
    status.textContent = words;
  };
  button.onclick = () => {
    parent.postMessage({ localweb: true, type: "panel_input", input_id: inputId, ...compose() }, "*");
    lock(true, "Sending…");
  };
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.type !== "panel_result") return;
    lock(!data.failure, data.failure ? "Not sent; you can try again." : "Sent.");
    status.classList.toggle("failed", Boolean(data.failure));
  });
  addEventListener("keydown", event => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) button.click();
  });
  return make("section", { className: "card send" }, ...fields,
    make("div", { className: "actions" }, button, status));
}

addEventListener("click", event => {
  const link = event.target instanceof Element && event.target.closest("a[href]");
  if (!link) return;
  event.preventDefault();
  parent.postMessage({ localweb: true, type: "open_link", url: link.getAttribute("href") }, "*");
});
