// Searches the scrollback and the screen, in any letter case, from the newest line back.
import { byId } from "./dom.js";
import { focus } from "./input.js";

/** @typedef {{line: Element, start: number, end: number}} Match */

const box = byId("sought");
/** @type {any} Painted over the text, and so leaves the selection and the focus alone. */
const { Highlight, CSS: { highlights } } = /** @type {any} */ (window);
/** Counted from the oldest match, so that new output does not move it. */
let current = 0;

/** @returns {Match[]} */
function matches() {
    const pattern = new RegExp(box.value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu");
    const lines = box.value ? [...document.querySelectorAll("#scrollback:not([hidden]) > div, #rows > div")] : [];
    return lines.flatMap((line) => [...(line.textContent ?? "").matchAll(pattern)]
        .map(({ 0: text, index = 0 }) => ({ line, start: index, end: index + text.length })));
}

/** @param {Match} match */
function rangeOf({ line, start, end }) {
    const range = new Range(), texts = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
    for (let at = 0, node; at < end && (node = texts.nextNode()); at += node.nodeValue?.length ?? 0) {
        const length = node.nodeValue?.length ?? 0;
        if (start >= at && start < at + length) range.setStart(node, start - at);
        if (end <= at + length) range.setEnd(node, end - at);
    }
    return range;
}

/** @param {number} step -1 for an older match, 1 for a newer, 0 for the newest */
function find(step) {
    const all = matches();
    current = step ? (current + step + all.length) % all.length || 0 : all.length - 1;
    byId("found").textContent = all.length ? `${current + 1} of ${all.length}` : box.value && "none";
    highlights?.delete("found");
    if (!all.length) return;
    const range = rangeOf(all[current]), view = byId("window");
    highlights?.set("found", new Highlight(range));
    view.scrollTop += range.getBoundingClientRect().top - view.getBoundingClientRect().top - view.clientHeight / 2;
}

/** @param {boolean} open */
function show(open) {
    byId("finder").hidden = !open;
    if (open) return box.select(), box.focus();
    highlights?.delete("found");
    focus();
}

export function offerFind() {
    byId("find").onclick = () => show(byId("finder").hidden);
    byId("done").onclick = () => show(false);
    byId("older").onclick = () => find(-1);
    byId("newer").onclick = () => find(1);
    box.oninput = () => find(0);
    box.onkeydown = ({ key, shiftKey }) => {
        if (key === "Enter") find(shiftKey ? 1 : -1);
        if (key === "Escape") show(false);
    };
    addEventListener("keydown", (event) => {
        if (!event.ctrlKey || event.key !== "F") return;
        event.preventDefault();
        show(true);
    });
}
