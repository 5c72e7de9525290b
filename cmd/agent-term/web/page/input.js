// Keys, pastes, the mouse and touch, as what a terminal would send.
import { send } from "./connection.js";
import { byId } from "./dom.js";
import { ROW_HEIGHT, cellAt, follow, frame } from "./view.js";

const NAMED_KEY = /^(Enter|Tab|Escape|Backspace|Delete|Insert|Home|End|Page.+|Arrow.+|F\d+)$/;
const MOTION = 32, WHEEL = 64, NO_BUTTON = 3, LAST_PLAIN_CELL = 95;

const keyboard = byId("keyboard"), view = byId("window"), control = byId("control");
/** Pixels that the wheel or a finger has moved, short of a row. */
let unspent = 0;

/**
 * False if it could not be sent.
 * @param {{input?: string, keys?: string}} what
 */
export function type(what) {
    follow();
    return send({ type: "input", appendNewline: false, ...what });
}

/** Gives whether the Ctrl button was down, and lets it go. */
function spendControl() {
    const down = control.getAttribute("aria-pressed") === "true";
    control.setAttribute("aria-pressed", "false");
    return down;
}

/** @param {string} key @param {string} held */
const press = (key, held = "") =>
    type({ keys: (spendControl() ? "C-" : "") + held + (key === " " ? "Space" : key) });

/**
 * Characters come as input events, which also serve dead keys and input methods.
 * @param {KeyboardEvent} event
 */
function onKey(event) {
    const { key, ctrlKey, altKey, shiftKey } = event;
    const named = NAMED_KEY.test(key), chord = /^[ -~]$/.test(key) && ctrlKey !== altKey;
    const browsers = (ctrlKey && /^[vCFV]$/.test(key)) || (shiftKey && /^(Insert|Page.+)$/.test(key));
    if (event.isComposing || event.metaKey || browsers || !(named || chord)) return;
    event.preventDefault();
    press(key.replace("Arrow", ""),
        (ctrlKey ? "C-" : "") + (altKey ? "M-" : "") + (shiftKey && named ? "S-" : ""));
}

function onText() {
    const text = keyboard.value.replace(/\n/g, "\r");
    keyboard.value = "";
    if (/^[ -~]$/.test(text)) press(text);
    else if (text) type({ input: text });
}

/** @param {ClipboardEvent} event */
function onPaste(event) {
    event.preventDefault();
    const text = (event.clipboardData?.getData("text") ?? "").replace(/\r?\n/g, "\r").replace(/\x1b/g, "");
    if (text) type({ input: frame?.bracketedPaste ? `\x1b[200~${text}\x1b[201~` : text });
}

/** @param {number} button @param {{clientX: number, clientY: number}} point */
function reportMouse(button, point, released = false) {
    const { col, row } = cellAt(point);
    const plain = [released ? NO_BUTTON : button, col, row].map((n) => String.fromCharCode(32 + n));
    if (frame?.mouseSgr) type({ input: `\x1b[<${button};${col};${row}${released ? "m" : "M"}` });
    else if (Math.max(col, row) <= LAST_PLAIN_CELL) type({ input: `\x1b[M${plain.join("")}` });
}

/**
 * With Shift, the mouse selects even in a program that has asked for it.
 * @param {MouseEvent} event
 */
function onMouse(event) {
    const moved = event.type === "mousemove", mode = frame?.mouse ?? 0;
    if (!mode || event.shiftKey || (moved && (mode === 1000 || (mode === 1002 && !event.buttons)))) return;
    event.preventDefault();
    const button = !moved ? event.button : MOTION + (event.buttons ? 0 : NO_BUTTON);
    reportMouse(button, event, event.type === "mouseup");
}

/**
 * A full-screen program has no scrollback, so it gets the wheel, or else arrows.
 * @param {Event} event @param {number} pixels @param {{clientX: number, clientY: number}} point
 */
function scroll(event, pixels, point) {
    if (!frame?.fullScreen && !frame?.mouse) return;
    event.preventDefault();
    const step = ROW_HEIGHT * (frame.mouse ? 3 : 1);
    for (unspent += pixels; Math.abs(unspent) >= step; unspent -= Math.sign(unspent) * step)
        if (frame.mouse) reportMouse(WHEEL + Number(unspent > 0), point);
        else type({ keys: unspent > 0 ? "Down" : "Up" });
}

export const focus = () => keyboard.focus({ preventScroll: true });

export function takeInput() {
    keyboard.onkeydown = onKey;
    keyboard.oninput = (event) => /** @type {InputEvent} */ (event).isComposing || onText();
    keyboard.addEventListener("compositionend", onText);
    keyboard.onpaste = onPaste;
    // After a selection has taken the focus, typing takes it back.
    addEventListener("keydown", (event) => {
        if (event.target !== document.body && event.target !== view) return;
        if (event.ctrlKey || event.metaKey || (event.key.length > 1 && event.key !== "Enter")) return;
        focus();
        onKey(event);
    });

    let finger = 0;
    view.onclick = () => getSelection()?.type === "Range" || focus();
    view.onmousedown = view.onmouseup = view.onmousemove = onMouse;
    view.addEventListener("wheel", (event) => event.ctrlKey ||
        scroll(event, event.deltaY * (event.deltaMode ? ROW_HEIGHT : 1), event), { passive: false });
    view.addEventListener("touchstart", (event) => finger = event.touches[0].clientY, { passive: true });
    view.addEventListener("touchmove", (event) => {
        const touch = event.touches[0];
        if (event.touches.length === 1) scroll(event, finger - touch.clientY, touch);
        finger = touch.clientY;
    }, { passive: false });

    byId("keys").onmousedown = (event) => event.preventDefault(); // a phone's keyboard stays up
    for (const button of byId("keys").querySelectorAll("button"))
        button.onclick = () => press(button.value);
    control.onclick = () => {
        control.setAttribute("aria-pressed", String(!spendControl()));
        focus();
    };
}
