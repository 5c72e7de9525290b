// Node loads this in confined commands. npm knows only one cache, and has to write it: so it has
// the tools' own, and each entry that it looks for is first copied there from the user's.
"use strict";

if (/\/np[mx](-cli\.js)?$/.test(process.argv[1] || "")) {
  const fs = require("fs");
  const path = require("path");
  const { npm_config_cache: ours, AGENT_NPM_FETCHED: theirs } = process.env;
  const isEntry = /^\/_cacache\/(content|index)-v\d+\/.*\/[0-9a-f]{30,}$/;

  const borrow = (to) => {
    const from = theirs + to.slice(ours.length);
    const draft = `${to}.${process.pid}`;
    try {
      const written = fs.statSync(from).mtimeMs;
      if (fs.existsSync(to) && fs.statSync(to).mtimeMs >= written) return;
      fs.mkdirSync(path.dirname(to), { recursive: true });
      fs.copyFileSync(from, draft, fs.constants.COPYFILE_FICLONE);
      fs.renameSync(draft, to);
    } catch (_) {
      // npm takes it for a miss.
    }
  };

  // npm names an entry with path.join() before each way of reading it.
  const join = path.join;
  path.join = (...parts) => {
    const joined = join(...parts);
    if (ours && theirs && joined.startsWith(ours) && isEntry.test(joined.slice(ours.length)))
      borrow(joined);
    return joined;
  };
}
