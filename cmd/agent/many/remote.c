#include "many/remote.h"

#include "base/mem.h"
#include "config/credentials.h"
#include "proc/capture.h"
#include "text/encode.h"

/* Copies that a killed try left there go after a week. */
static const char receive[] =
    "set -e; d=${XDG_CACHE_HOME:-$HOME/.cache}/agent/copies; mkdir -p \"$d\"; "
    "find \"$d\" -mindepth 1 -maxdepth 1 -mtime +7 -exec rm -rf {} +; "
    "cd \"$(mktemp -d \"$d/XXXXXX\")\"; tar -xf - --no-same-owner; git init -q; git add -Af; "
    "git -c user.name=agent -c user.email=agent@localhost -c core.hooksPath=/dev/null "
    "commit -qm start --no-gpg-sign --allow-empty; echo; git rev-parse HEAD; pwd -P";

/* Runs `before SSH HOST far after` here, in folder. */
static int run(const struct remote *r, const char *folder, const char *before, const char *far,
               const char *after, struct buf *out, struct error *err) {
    auto_mem char *line = mem_format("%s %s -- \"$1\" \"$2\" %s", before, r->ssh, after);
    auto_mem char **env = credentials_stripped_environment();
    char *argv[] = { "bash",          "-o",        "pipefail", "-c", line, "bash",
                     (char *)r->host, (char *)far, NULL };
    auto_capture struct capture c = { 0 };
    if (capture_run((struct proc_spec){ argv, env, folder }, &c, err) < 0)
        return -1;
    if (c.status)
        return fail(err, ERR_NETWORK, "on %s: %.*s", r->host,
                    SPAN_ARG(span_trim(buf_span(&c.errors))));
    if (out)
        buf_add(out, buf_span(&c.out));
    return 0;
}

int remote_send(struct remote *r, const char *worktree, struct error *err) {
    auto_buf struct buf far = { 0 }, out = { 0 };
    buf_puts(&far, "sh -c");
    shell_add_word(&far, receive);
    if (run(r, worktree, "tar -cf - --exclude=./.git . |", buf_str(&far), "", &out, err) < 0)
        return -1;
    struct span base = { 0 }, root = { 0 }; /* the last two lines, since a login may print more */
    for (struct span rest = buf_span(&out), line; span_split(&rest, '\n', &line);)
        base = root, root = line;
    if (!base.len || !span_starts(root, "/") || !strstr(root.ptr, "/agent/copies/"))
        return fail(err, ERR_NETWORK, "%s did not say where it put the files", r->host);
    r->base = span_dup(base);
    r->root = span_dup(root);
    return 0;
}

static char *tool_line(const struct remote *r, const char *below, const char *const arguments[]) {
    auto_mem char *folder = mem_format("%s%s", r->root, below);
    struct buf line = { 0 };
    buf_puts(&line, "agent-tool --workspace");
    shell_add_word(&line, folder);
    for (; *arguments; arguments++)
        shell_add_word(&line, *arguments);
    return buf_take(&line);
}

jv remote_tool(const struct remote *r, const char *below, const char *const arguments[]) {
    auto_mem char *far = tool_line(r, below, arguments);
    return JV_ARRAY(jv_string("sh"), jv_string("-c"), jv_string_fmt("exec %s -- \"$@\"", r->ssh),
                    jv_string("sh"), jv_string(r->host), jv_string(far));
}

int remote_fetch(const struct remote *r, const char *worktree, struct error *err) {
    auto_mem char *far = tool_line(
        r, "",
        (const char *[]){ "run", "--", "sh", "-c",
                          "git add -A && git diff-index --cached --binary \"$0\"", r->base, NULL });
    if (run(r, worktree, "", far,
            "| git -c core.fsmonitor=false apply --allow-empty --whitespace=nowarn", NULL, err) < 0)
        return fail_context(err, "cannot fetch the work, which stays in %s:%s", r->host, r->root);
    return 0;
}

void remote_end(struct remote *r, bool keeps) {
    auto_buf struct buf far = { 0 };
    buf_puts(&far, "rm -rf --");
    if (r->root && !keeps) {
        shell_add_word(&far, r->root);
        run(r, "/", "", buf_str(&far), "", NULL, &(struct error){ 0 });
    }
    free(take_mem(&r->root));
    free(take_mem(&r->base));
}
