#include "files/syntax.h"

#include <ctype.h>

#include "base/limits.h"
#include "base/mem.h"
#include "files/place.h"
#include "glob/glob.h"
#include "io/paths.h"
#include "output/clip.h"
#include "proc/capture.h"
#include "text/encode.h"
#include "text/text.h"

enum { TIMEOUT_MS = 5000, SHOWN_BYTES = 800, SHOWN_LINES = 6 };
#define LARGEST (2 * MIB)

/* The first row that fits a file holds. Each checker reads stdin, and only parses. */
static const struct checker {
    const char *glob;
    const char *command; /* for sh; NULL for our own JSON parser; empty for none */
    const char
        *sample; /* stands for the old text of a new file, and so proves that the checker works */
    const char *needs; /* the row fits only a text with this in it */
} checkers[] = {
    { "**/{tsconfig*,jsconfig*,devcontainer,.eslintrc,.vscode/*}.json",
      "" }, /* these take comments */
    { "*.json", NULL, "{}" },
    { "*.{py,pyi}", "python3 -IS -W ignore -c 'import sys\n"
                    "try: compile(sys.stdin.buffer.read(), \"\", \"exec\")\n"
                    "except SyntaxError as e: sys.exit(f\"line {e.lineno}: {e.msg}\")'" },
    { "*.toml", "python3 -IS -c 'import sys, tomllib\n"
                "try: tomllib.load(sys.stdin.buffer)\n"
                "except ValueError as e: sys.exit(str(e))'" },
    { "*.js", "", .needs = "/>" }, /* JSX and Flow, which Node does not parse */
    { "*.js", "", .needs = "</" },
    { "*.js", "", .needs = "@flow" },
    { "*.mjs", "node --input-type=module --check" },
    { "*.{js,cjs}", "t=$(cat); printf '%s\\n' \"$t\" | node --check 2>/dev/null || "
                    "printf '%s\\n' \"$t\" | node --input-type=module --check" },
    { "*.go", "gofmt -e >/dev/null", "package p\n" },
    { "*.rs", "t=$(cat); try() { printf '%s\\n' \"$t\" | rustfmt --color never --edition $1; }; "
              "{ try 2024 2>/dev/null || try 2021; } >/dev/null" },
    { "*.rb", "ruby --disable-gems -c" },
    { "*.php", "php -n -l" },
    { "*.sh", "", .needs = "zsh" },
    { "*.{sh,bash}", "bash -O extglob -n" },
};

static bool fits(const char *glob, const char *name) {
    auto_jv jv compiled = jv_invalid();
    return glob_compile(glob, &compiled, &(struct error){ 0 }) == 0 && glob_matches(compiled, name);
}

/* What is lent from mine lasts as long as it does. */
static struct checker checker_for(jv mine, const char *name, struct span text) {
    for (struct json_walk w = json_walk(mine); json_next(&w);)
        if (fits(w.key, name))
            return (struct checker){ NULL, json_span(w.value).ptr };
    const char *extension = strrchr(name, '.');
    for (const struct checker *c = checkers; extension && c < checkers + COUNT_OF(checkers); c++)
        if (strstr(c->glob, extension + 1) && fits(c->glob, name) &&
            (!c->needs || memmem(text.ptr, text.len, c->needs, strlen(c->needs))))
            return *c;
    return (struct checker){ .command = "" };
}

/* One of our commands, kept from the project's settings and programs, such as node_modules/.bin.
 * The caller owns the result. */
static char *away_from_project(const char *command, const char *workspace) {
    auto_buf struct buf path = { 0 }, line = { 0 };
    for (struct span rest = span_of(getenv("PATH")), part; span_split(&rest, ':', &part);) {
        auto_mem char *folder = span_dup(part);
        if (*folder == '/' && !paths_within(folder, workspace))
            buf_printf(&path, "%s:", folder);
    }
    buf_puts(&path, "/usr/bin:/bin");
    shell_add_word(&line, buf_str(&path));
    return mem_format("cd /; unset NODE_OPTIONS RUBYOPT BASH_ENV; PATH=%s; %s", line.data, command);
}

/* Whether text parses, or the checker gave no verdict. Otherwise appends its complaint. */
static bool parses(const struct call *call, const struct checker *c, struct span text,
                   struct buf *complaint) {
    struct error err = { 0 };
    if (!c->command) {
        auto_buf struct buf scratch = { 0 };
        if (check_json(&text, &scratch, &err) == 0 || err.kind != ERR_INPUT)
            return true;
        buf_puts(complaint, err.message);
        return false;
    }
    auto_mem char *command =
        c->glob ? away_from_project(c->command, call->setup->workspace) : mem_strdup(c->command);
    struct proc_spec spec = { (char *[]){ "/bin/sh", "-c", command, NULL },
                              .cwd = call->setup->workspace, .prepare = confine_step_down };
    auto_capture struct capture run = { text, TIMEOUT_MS };
    if (capture_start(spec, &run, &err) < 0 || capture_wait(&run, call->cancel_fd, &err) < 0 ||
        run.status == 0 || run.status >= 126)
        return true;
    buf_add(complaint, span_trim(buf_span(run.errors.len ? &run.errors : &run.out)));
    const char *trace = strstr(buf_str(complaint), "\n    at "); /* Node's own stack */
    if (trace)
        buf_resize(complaint, (size_t)(trace - complaint->data));
    return false;
}

/* Numbers of lines move with any edit above them. */
static uint64_t hash_without_numbers(struct span text) {
    uint64_t hash = 0;
    for (size_t i = 0; i < text.len; i++)
        if (!isdigit((unsigned char)text.ptr[i]) && text.ptr[i] != ' ')
            hash = hash * 131 + (unsigned char)text.ptr[i];
    return hash;
}

void syntax_check(const struct call *call, const char *path, struct span before, struct span after,
                  struct buf *out) {
    auto_jv jv mine = settings_get(call->setup->settings, "syntax_checks");
    const char *name = place_shown(call->setup->workspace, path);
    struct checker c = checker_for(mine, name + strspn(name, "/"), after);
    auto_buf struct buf now = { 0 }, earlier = { 0 }, masked = { 0 }, plain = { 0 };
    if ((c.command && !*c.command) || after.len > LARGEST || after.len == 0 ||
        parses(call, &c, after, &now))
        return;
    bool parsed =
        parses(call, &c, before.len ? before : span_of(c.sample ? c.sample : ""), &earlier);
    if (!parsed && hash_without_numbers(buf_span(&earlier)) == hash_without_numbers(buf_span(&now)))
        return;
    plain_add(&plain, masks_hide(call->masks, buf_span(&now), &masked));
    buf_printf(out, "[it is saved, but %s: %.*s]\n",
               parsed || !before.len ? "does not parse" : "has another syntax error",
               SPAN_ARG(span_trim(clip_head(buf_span(&plain), SHOWN_BYTES, SHOWN_LINES))));
}
