// The list of terminals, or one of them.
import { connect, send, welcome } from "./connection.js";
import { byId, element } from "./dom.js";
import { offerFind } from "./find.js";
import { focus, takeInput, type } from "./input.js";
import { clear, frame, paint, room } from "./view.js";

/**
 * @typedef {{id: string, userId: string, name?: string, pid: number, shell: string, cwd: string,
 *     created: string, status: string, exitCode?: number, lastCommand?: string}} Terminal
 */

const wanted = location.pathname.match(/^\/terminal\/([^/]+)/)?.[1];
/** @type {Map<string, Terminal>} */
const terminals = new Map();
/** Until it is connected, the page does not know what has become of them. */
let connected = false;

const titleOf = (/** @type {Terminal} */ t) => [t.name, t.id.slice(0, 8)].join(" ").trim();
const takesInput = () => connected && terminals.get(wanted ?? "")?.status === "active";

/** @param {HTMLElement} badge @param {Terminal | undefined} t */
function showStatus(badge, t) {
    const word = !connected ? "offline" : !t ? "gone" : t.exitCode === undefined ? t.status : `exited ${t.exitCode}`;
    return Object.assign(badge, { className: `badge ${word}`, textContent: word, hidden: false });
}

function showList() {
    byId("items").replaceChildren(...[...terminals.values()].map((t) => {
        const link = Object.assign(element("a", [titleOf(t)]), { href: `/terminal/${t.id}` });
        const cells = [link, showStatus(element("span"), t), t.lastCommand ?? "", t.cwd, t.userId,
            new Date(t.created).toLocaleString()];
        return element("tr", cells.map((cell) => element("td", [cell])));
    }));
    byId("list").hidden = terminals.size === 0;
    byId("empty").hidden = terminals.size > 0 || !connected;
    byId("create").disabled = !connected;
    byId("folder").placeholder = welcome.cwd ?? "Folder";
}

/** @param {Terminal | undefined} t */
function showDetail(t) {
    const regained = takesInput() && byId("keyboard").disabled;
    for (const id of ["send", "keyboard", "keys"]) byId(id).disabled = !takesInput();
    if (regained && document.activeElement === document.body) focus();
    byId("kill").disabled = !t || !connected;
    byId("window").classList.toggle("stale", !connected);
    byId("window").classList.toggle("ended", connected && !takesInput());
    showStatus(byId("status"), t);
    if (!t) return;
    document.title = byId("title").textContent = titleOf(t);
    byId("facts").textContent =
        [t.cwd, t.shell, `pid ${t.pid}`, new Date(t.created).toLocaleString()].join(" · ");
}

const show = () => wanted ? showDetail(terminals.get(wanted)) : showList();

/** @param {string} text */
function notify(text) {
    Object.assign(byId("notice"), { textContent: text, hidden: !text });
}

/** Of several tabs, the one that was used last sets the size. */
function fit() {
    if (takesInput() && !document.hidden) send({ type: "resize", ...room() });
}

function fitIfResized() {
    const { cols, rows } = room();
    if (cols !== frame?.cols || rows !== frame?.rows) fit();
}

/** @param {any} record */
function receive(record) {
    if (record.type === "screen") {
        paint(record);
        requestAnimationFrame(() => send({ type: "painted" }));
        return;
    }
    if (record.type === "reply") {
        byId("name").value = ""; // it is taken now
        return location.assign(`/terminal/${record.data.id}`);
    }
    notify(record.type === "error" ? record.message : "");
    if (record.type === "terminals") terminals.clear();
    for (const t of record.terminals ?? (record.id ? [record] : [])) terminals.set(t.id, t);
    if (record.type === "terminal_killed") terminals.delete(record.id);
    show();
    if (record.type === "terminals") fit();
}

/** @param {string} trouble */
function report(trouble) {
    connected = !trouble;
    notify(trouble);
    if (trouble) show();
}

/**
 * What is typed into a box outlasts a reload, until it is sent.
 * @param {HTMLInputElement} box
 */
function keepDraft(box) {
    const key = `${location.pathname} ${box.id}`;
    try {
        box.value = sessionStorage.getItem(key) ?? "";
        addEventListener("pagehide", () => sessionStorage.setItem(key, box.value));
    } catch {
        // Storage is turned off.
    }
}

function startList() {
    const name = byId("name"), folder = byId("folder");
    [name, folder].forEach(keepDraft);
    byId("new").onsubmit = (event) => {
        event.preventDefault();
        const typed = folder.value.trim().replace(/^~(?=\/|$)/, (tilde) => welcome.home ?? tilde);
        const cwd = typed.startsWith("/") ? typed : `${welcome.cwd}/${typed}`;
        send({ type: "create", userId: welcome.userId, cwd, name: name.value.trim() || undefined });
    };
}

function startDetail() {
    const command = byId("command");
    keepDraft(command);
    takeInput();
    offerFind();
    byId("bar").onsubmit = (event) => {
        event.preventDefault();
        if (type({ input: `${command.value}\r` })) command.value = "";
    };
    byId("clear").onclick = clear;
    byId("kill").onclick = () =>
        confirm("End this terminal and everything that runs in it?") && send({ type: "kill" });
    addEventListener("keydown", () => connected && notify(""), true);
    new ResizeObserver(fit).observe(byId("window"));
    for (const event of ["focus", "visibilitychange", "keydown", "pointerdown"])
        addEventListener(event, fitIfResized, true);
}

byId(wanted ? "detail" : "overview").hidden = false;
byId("tools").hidden = !wanted;
(wanted ? startDetail : startList)();
connect(wanted ? { terminalId: wanted } : {}, receive, report);
