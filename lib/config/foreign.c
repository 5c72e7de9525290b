#include "config/foreign.h"

#include "base/mem.h"
#include "glob/glob.h"
#include "io/paths.h"

static const struct {
    const char *variable, *usual;
} folders[] = {
    [FOREIGN_CLAUDE] = { "CLAUDE_CONFIG_DIR", "~/.claude" },
    [FOREIGN_CODEX] = { "CODEX_HOME", "~/.codex" },
};

char *foreign_path(enum foreign agent, const char *name) {
    const char *moved = getenv(folders[agent].variable);
    /* A relative one would make a project's files pass for the user's. */
    bool usable = moved && (*moved == '/' || *moved == '~');
    auto_mem char *folder = paths_resolve(NULL, usable ? moved : folders[agent].usual);
    return name ? paths_resolve(folder, name) : take_mem(&folder);
}

bool foreign_is_secret(const char *name) {
    return glob_any("*KEY*|*TOKEN*|*SECRET*|*PASS*|*AUTH*|*CREDENTIAL*|*COOKIE*|*_PAT", name);
}

void foreign_count(struct buf *out, size_t count, const char *noun) {
    if (count)
        buf_printf(out, "%s%zu %s%s", out->len ? ", " : "", count, noun, count == 1 ? "" : "s");
}
