#include "confine/broker/yarn.h"

#include <errno.h>
#include <limits.h>
#include <seccomp.h>
#include <sys/mman.h>

#include "base/mem.h"
#include "confine/plan/home.h"
#include "confine/plan/strip.h"
#include "glob/glob.h"
#include "io/fd.h"
#include "io/file.h"
#include "io/paths.h"
#include "os/process.h"

static const char text_keys[] = "save-*|version-*|init-license|lastupdatecheck";

/* Where path leads, if that is a closed file and no tool has chosen it. The caller owns it. */
static char *closed_file(const struct policy *p, const char *path) {
    auto_mem char *real = home_follow(p, path);
    return real && policy_rule(p, real)->closed ? take_mem(&real) : NULL;
}

static bool has_closed_file(const struct policy *p, const char *folder) {
    auto_mem char *classic = mem_format("%s/.yarnrc", folder),
                  *yaml = mem_format("%s.yml", classic);
    auto_mem char *first = closed_file(p, classic), *second = closed_file(p, yaml);
    return first || second;
}

bool yarn_meets_closed_file(const struct policy *p) {
    if (!p->home)
        return false;
    auto_mem char *above = mem_strdup(p->workspace);
    for (; paths_within(above, p->home) && *above; *strrchr(above, '/') = '\0')
        if (has_closed_file(p, above))
            return true;
    return has_closed_file(p, p->home);
}

static bool is_from_yarn(const struct request *r) {
    auto_buf struct buf words = { 0 };
    tree_command_line((pid_t)r->call.pid, &words);
    return strstr(buf_str(&words), "yarn") != NULL;
}

long yarn_look(struct request *r) {
    char path[PATH_MAX];
    if (request_string(r, r->call.data.nr == SCMP_SYS(faccessat), path, sizeof path) < 0 ||
        path[0] != '/' || !glob_any("*/.npmrc|*/.yarnrc.yml", path) ||
        policy_rule(r->broker->policy, path)->access != ACCESS_NONE)
        return REQUEST_PROCEED;
    return is_from_yarn(r) ? -ENOENT : REQUEST_PROCEED;
}

long yarn_open(struct request *r, int argument) {
    const struct policy *p = r->broker->policy;
    char path[PATH_MAX];
    if (!p->home || request_string(r, argument, path, sizeof path) < 0 ||
        !glob_any("/*/.yarnrc|/*/.yarnrc.yml", path) || !is_from_yarn(r))
        return REQUEST_PROCEED;
    auto_mem char *named = span_dup(span_between(path, strrchr(path, '/')));
    auto_mem char *folder = file_canonical(named);
    auto_mem char *whole = mem_format("%s%s", folder, strrchr(path, '/'));
    bool is_above = strcmp(folder, p->home) == 0 || paths_within(p->workspace, folder);
    auto_mem char *real = is_above ? closed_file(p, whole) : NULL;
    if (!real)
        return REQUEST_PROCEED;
    auto_buf struct buf text = { 0 }, stripped = { 0 };
    struct error ignored;
    if (span_ends(span_of(path), ".yml") || path_set_has(&p->unviewable, real) ||
        file_read_text(real, &text, &ignored) < 0)
        return -ENOENT;
    strip_settings(SETTINGS_LINES, text_keys, buf_span(&text), &stripped);
    auto_fd int copy = memfd_create("yarnrc", MFD_CLOEXEC);
    bool given = copy >= 0 && fd_write(copy, buf_span(&stripped), &ignored) == 0 &&
                 lseek(copy, 0, SEEK_SET) == 0 && request_give(r, copy, true) >= 0;
    return given ? REQUEST_ANSWERED : REQUEST_PROCEED;
}
