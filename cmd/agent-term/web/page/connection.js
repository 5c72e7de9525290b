// The WebSocket to the service, and the pass that opens it: see page.c.

/** @typedef {{pass?: string, cwd?: string, home?: string, userId?: string}} Welcome */

const RETRY_MS = 2000;
const TROUBLES = {
    paused: "The server is stopped. The terminals still run, and this page goes on when 'agent-term serve' does.",
    lost: "The server does not answer. Reconnecting…",
    refused: "Open the address that 'agent-term serve' printed: it holds the token.",
};

/** @type {WebSocket | undefined} Set while records get through. */
let live;
/** @type {Welcome} */
export let welcome = {};
let token = "", pass = "";

/** Moves the token out of the address bar, where a screenshot would give it away. */
function takeToken() {
    const given = new URLSearchParams(location.hash.slice(1)).get("token");
    if (!given) return;
    token = given;
    history.replaceState(null, "", location.pathname);
}

/**
 * Keeps a new pass for other tabs and for reloads, and gives the latest.
 * @param {string} [fresh]
 */
function sharePass(fresh) {
    pass = fresh ?? pass;
    try {
        if (fresh) localStorage.setItem("pass", fresh);
        return localStorage.getItem("pass") ?? pass;
    } catch {
        return pass; // storage is turned off
    }
}

/** Gives the trouble, or nothing. A WebSocket that is refused would not say why. */
async function getPass() {
    takeToken();
    try {
        for (const secret of token ? [token, sharePass()] : [sharePass()]) {
            const reply = await fetch("/pass", { headers: { Authorization: `Bearer ${secret}` } });
            token = "";
            if (!reply.ok) continue;
            welcome = await reply.json();
            sharePass(welcome.pass);
            return "";
        }
        return TROUBLES.refused;
    } catch {
        return TROUBLES.lost;
    }
}

/**
 * False if it could not be sent.
 * @param {object} record
 */
export function send(record) {
    live?.send(JSON.stringify(record));
    return Boolean(live);
}

/**
 * Stays connected for good.
 * @param {Record<string, string>} query
 * @param {(record: any) => void} receive
 * @param {(trouble: string) => void} report gets "" when all is well again
 */
export async function connect(query, receive, report) {
    const again = (/** @type {number} */ ms) => setTimeout(connect, ms, query, receive, report);
    const trouble = await getPass();
    if (trouble) {
        report(trouble);
        again(RETRY_MS);
        return;
    }
    const search = new URLSearchParams({ ...query, tab: "1", token: sharePass() });
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws?${search}`);
    let heard = false;
    socket.onmessage = (event) => {
        const record = JSON.parse(event.data), paused = record.type === "paused";
        live = paused ? undefined : socket;
        if (paused || !heard) report(paused ? TROUBLES.paused : "");
        heard = true;
        if (!paused) receive(record);
    };
    socket.onclose = () => {
        live = undefined;
        report(TROUBLES.lost);
        again(heard ? 0 : RETRY_MS);
    };
}

addEventListener("hashchange", takeToken);
