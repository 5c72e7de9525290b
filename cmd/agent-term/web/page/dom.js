// Finding and making elements. Text that goes in stays text.

export const byId = (/** @type {string} */ id) =>
    /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @param {string} tag @param {(string | Node)[]} children */
export function element(tag, children = []) {
    const made = document.createElement(tag);
    for (const child of children) made.append(child);
    return made;
}
