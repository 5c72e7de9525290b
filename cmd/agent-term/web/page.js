// The list of terminals, or one of them. The server draws the screen; this only paints it.
"use strict";

/**
 * @typedef {{id: string, userId: string, name?: string, pid: number, shell: string, cwd: string,
 *     created: string, status: string, exitCode?: number, lastCommand?: string}} Terminal
 * @typedef {[text: string, foreground: number, background: number, flags: number][]} Row
 * @typedef {{cols: number, rows: number, cursor: {row: number, col: number}, fresh: boolean,
 *     cursorHidden: boolean, bracketedPaste: boolean, scrolled: Row[], lines: Row[]}} Frame
 */

const RECONNECT_MS = 2000, SCROLLBACK = 5000, PADDING = 16, ROW_HEIGHT = 18;
const BOLD = 1, ITALIC = 2, UNDERLINE = 4, REVERSE = 8, STRIKE = 16, WIDE = 32;
const PALETTE = `#1c2128 #f4716b #57c878 #e0b84f #5ea4f7 #c78cf2 #4cc5ce #c3cbd5
    #6e7a88 #ff9691 #7fe39b #f2d478 #8cc1ff #dcb0ff #7ae0e6 #ffffff`.split(/\s+/);
const NAMED_KEY = /^(Enter|Tab|Escape|Backspace|Delete|Insert|Home|End|Page.+|Arrow.+|F\d+)$/;

const byId = (/** @type {string} */ id) =>
    /** @type {HTMLInputElement} */ (document.getElementById(id));

const wanted = location.pathname.match(/^\/terminal\/([^/]+)/)?.[1];
/** @type {Map<string, Terminal>} */
const terminals = new Map();
/** @type {WebSocket | undefined} */
let socket;
/** @type {Frame | undefined} */
let frame;
/** @type {string[]} What each row of the screen was last painted from. */
let painted = [];
/** @type {string[]} Rows that Clear hides until they change. */
let cleared = [];

function takeToken() {
    const given = new URLSearchParams(location.hash.slice(1)).get("token");
    if (given) {
        localStorage.setItem("token", given);
        history.replaceState(null, "", location.pathname);
    }
    return localStorage.getItem("token") ?? "";
}

/** @param {string} tag @param {(string | Node)[]} children */
function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
}

/** @param {number} code @param {string} fallback */
function colour(code, fallback) {
    if (code < 16) return PALETTE[code] ?? fallback;
    if (code >= 256) return "#" + code.toString(16).slice(1);
    const cube = [36, 6, 1].map((step) => Math.floor((code - 16) / step) % 6);
    const levels = cube.map((level) => code >= 232 ? code * 10 - 2312 : level && level * 40 + 55);
    return `rgb(${levels.join(" ")})`;
}

/** @param {Row} row */
function paintRow(row) {
    return element("div", ...row.map(([text, foreground, background, flags]) => {
        if (foreground < 0 && background < 0 && !flags) return text;
        const run = element("span", text);
        const light = background > 0 && background < 16 && background !== 8;
        const ink = colour(foreground, light ? "var(--paper)" : "var(--ink)");
        const paper = colour(background, "var(--paper)");
        Object.assign(run.style, {
            color: flags & REVERSE ? paper : ink,
            background: flags & REVERSE ? ink : paper,
            fontWeight: flags & BOLD ? "bold" : "",
            fontStyle: flags & ITALIC ? "italic" : "",
            textDecoration: `${flags & UNDERLINE ? "underline" : ""} ${flags & STRIKE ? "line-through" : ""}`,
            width: flags & WIDE ? "2ch" : "",
        });
        return run;
    }));
}

/** @param {Frame} next */
function paintFrame(next) {
    const view = byId("window"), scrollback = byId("scrollback"), rows = byId("rows");
    const following = view.scrollHeight - view.scrollTop - view.clientHeight < ROW_HEIGHT;
    if (next.fresh) scrollback.replaceChildren();
    scrollback.append(...next.scrolled.map(paintRow));
    for (let extra = scrollback.childElementCount - SCROLLBACK; extra > 0; extra--)
        scrollback.firstChild?.remove();
    if (next.rows !== painted.length) rows.replaceChildren(...next.lines.map(() => element("div")));
    if (next.rows !== painted.length) painted = [];
    cleared = cleared.slice(next.scrolled.length);
    painted = next.lines.map((line, at) => {
        const hidden = cleared[at] === JSON.stringify(line);
        const source = hidden ? "[]" : JSON.stringify(line);
        if (source !== painted[at]) rows.children[at].replaceWith(paintRow(hidden ? [] : line));
        return source;
    });
    const place = { left: next.cursor.col + "ch", top: next.cursor.row * ROW_HEIGHT + "px" };
    Object.assign(byId("cursor").style, place);
    Object.assign(byId("keyboard").style, place);
    byId("cursor").hidden = next.cursorHidden;
    if (following) view.scrollTop = view.scrollHeight;
    frame = { ...next, fresh: false, scrolled: [] };
}

/** @param {HTMLElement} badge @param {Terminal} t */
function showStatus(badge, t) {
    badge.className = "badge " + t.status;
    badge.textContent = t.exitCode === undefined ? t.status : `exited ${t.exitCode}`;
    badge.hidden = false;
    return badge;
}

function showList() {
    byId("items").replaceChildren(...[...terminals.values()].map((t) => {
        const link = element("a", [t.id.slice(0, 8), t.name].join(" "));
        link.setAttribute("href", "/terminal/" + t.id);
        const cells = [link, showStatus(element("span"), t), t.lastCommand ?? "", t.cwd, t.userId,
            new Date(t.created).toLocaleString()];
        return element("tr", ...cells.map((cell) => element("td", cell)));
    }));
    byId("list").hidden = terminals.size === 0;
    byId("empty").hidden = terminals.size > 0;
}

/** @param {Terminal | undefined} t */
function showDetail(t) {
    for (const id of ["command", "send", "keyboard"]) byId(id).disabled = t?.status !== "active";
    byId("kill").disabled = !t;
    if (!t) {
        Object.assign(byId("status"), { className: "badge", textContent: "gone", hidden: false });
        return;
    }
    document.title = byId("title").textContent = [t.id.slice(0, 8), t.name].join(" ");
    byId("facts").textContent =
        [t.cwd, t.shell, "pid " + t.pid, new Date(t.created).toLocaleString()].join(" · ");
    showStatus(byId("status"), t);
}

/** @param {object} record */
function send(record) {
    if (socket?.readyState !== WebSocket.OPEN) return false;
    socket.send(JSON.stringify(record));
    return true;
}

/** @param {object} what */
function type(what) {
    byId("window").scrollTop = byId("window").scrollHeight;
    return send({ type: "input", ...what });
}

function fit() {
    const view = byId("window"), width = byId("gauge").getBoundingClientRect().width / 10;
    const within = (/** @type {number} */ n, /** @type {number} */ most) =>
        Math.max(2, Math.min(most, Math.floor(n)));
    if (terminals.get(wanted ?? "")?.status !== "active") return;
    send({
        type: "resize",
        cols: within((view.clientWidth - PADDING) / width, 1000),
        rows: within((view.clientHeight - PADDING) / ROW_HEIGHT, 500),
    });
}

/** @param {MessageEvent} event */
function receive(event) {
    const record = JSON.parse(event.data);
    if (record.type === "screen") return paintFrame(record);
    byId("notice").textContent = record.type === "error" ? record.message : "";
    if (record.type === "terminals") terminals.clear();
    for (const t of record.terminals ?? (record.id ? [record] : [])) terminals.set(t.id, t);
    if (record.type === "terminal_killed") terminals.delete(record.id);
    if (!wanted) return showList();
    showDetail(terminals.get(wanted));
    if (record.type === "terminals") fit();
}

function connect() {
    const token = takeToken();
    const query = new URLSearchParams(wanted ? { token, terminalId: wanted } : { token });
    socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws?${query}`);
    socket.onmessage = receive;
    socket.onclose = async () => {
        const asked = await fetch("/token?" + query).catch(() => undefined);
        byId("notice").textContent = asked?.status === 403
            ? "Open the address that 'agent-term serve' printed: it holds the token."
            : "Reconnecting…";
        setTimeout(connect, RECONNECT_MS);
    };
}

/** Characters come as input events, which also serve dead keys and input methods.
 * @param {KeyboardEvent} event */
function pressKey(event) {
    const { key, ctrlKey, altKey, shiftKey } = event;
    const named = NAMED_KEY.test(key), chord = key.length === 1 && ctrlKey !== altKey;
    const clipboard = (ctrlKey && (key === "v" || /^[CV]$/.test(key))) || (shiftKey && key === "Insert");
    if (event.isComposing || event.metaKey || clipboard || !(named || chord)) return;
    event.preventDefault();
    const held = (ctrlKey ? "C-" : "") + (altKey ? "M-" : "") + (shiftKey && named ? "S-" : "");
    type({ keys: held + (key === " " ? "Space" : key.replace("Arrow", "")) });
}

function takeKeyboard() {
    const keyboard = byId("keyboard"), command = byId("command");
    const flush = () => {
        if (keyboard.value) type({ input: keyboard.value, appendNewline: false });
        keyboard.value = "";
    };
    keyboard.onkeydown = pressKey;
    keyboard.oninput = (event) => /** @type {InputEvent} */ (event).isComposing || flush();
    keyboard.addEventListener("compositionend", flush);
    keyboard.onpaste = (event) => {
        event.preventDefault();
        const text = (event.clipboardData?.getData("text") ?? "")
            .replace(/\r?\n/g, "\r").replace(/\x1b/g, "");
        const input = frame?.bracketedPaste ? `\x1b[200~${text}\x1b[201~` : text;
        if (text) type({ input, appendNewline: false });
    };
    byId("window").onclick = () =>
        getSelection()?.type === "Range" || keyboard.focus({ preventScroll: true });
    byId("bar").onsubmit = (event) => {
        event.preventDefault();
        if (type({ input: command.value + "\r" })) command.value = "";
    };
    byId("clear").onclick = () => {
        if (!frame) return;
        cleared = frame.lines.slice(0, frame.cursor.row).map((line) => JSON.stringify(line));
        paintFrame({ ...frame, fresh: true });
    };
    byId("kill").onclick = () =>
        confirm("End this terminal and everything that runs in it?") && send({ type: "kill" });
    new ResizeObserver(fit).observe(byId("window"));
    keyboard.focus();
}

byId(wanted ? "detail" : "overview").hidden = false;
if (wanted) takeKeyboard();
addEventListener("hashchange", takeToken);
connect();
