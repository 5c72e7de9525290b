// A panel cannot leave its own address, so the page around it offers such links to the user.
addEventListener("click", event => {
  const link = event.target instanceof Element && event.target.closest("a[href]");
  if (!link || event.defaultPrevented) return;
  const url = link.getAttribute("href")?.trim() ?? "";
  if (!/^(https?:)?\/\/|^mailto:/i.test(url)) return;
  event.preventDefault();
  parent.postMessage({ localweb: true, type: "open_link", url: url.replace(/^\/\//, "https://") }, "*");
});
