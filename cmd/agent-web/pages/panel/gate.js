// Stands before a panel that we did not make, until the browser is known to obey
// Connection-Allowlist. Ours allows this page's address, and not the same with a doubled slash.

function runPanel() {
  location.replace(`${location.search || "?"}&run${location.hash}`);
}

Promise.allSettled([fetch(location.href), fetch(`${location.protocol}//${location.host}/${location.pathname}`)]).then(
  ([allowed, barred]) => {
    if (allowed.status === "fulfilled" && barred.status === "rejected") return runPanel();
    document.querySelector("#gate button")?.addEventListener("click", runPanel);
    document.querySelector("#gate")?.removeAttribute("hidden");
  },
);
