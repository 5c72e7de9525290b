#include "context/bearings.h"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/limits.h"
#include "base/mem.h"
#include "confine/plan/policy.h"
#include "confine/plan/repository.h"
#include "io/file.h"
#include "io/paths.h"
#include "proc/capture.h"
#include "text/text.h"

enum {
    GIT_MS = 500, /* the first request waits for it */
    LIST_BYTES = 400,
    NAME_BYTES = 80,
    MOST_ARGUMENTS = 64,
};

/* About 10,000 files, each of which git status looks at. */
#define LARGEST_INDEX MIB

/* A line of names that stays short, however many there are. Starts as { out, out->len }. */
struct name_line {
    struct buf *out;
    size_t start, left_out;
};

/* Whoever wrote the project chose the name, so it can neither end the line nor close a tag. */
static void add_name(struct name_line *n, struct span name, const char *suffix) {
    if (n->out->len - n->start > LIST_BYTES) {
        n->left_out++;
        return;
    }
    buf_puts(n->out, n->out->len > n->start ? ", " : "");
    size_t at = n->out->len;
    plain_add(n->out, utf8_head(name, NAME_BYTES));
    for (; at < n->out->len; at++)
        if (strchr("\n<", n->out->data[at]))
            n->out->data[at] = '?';
    buf_puts(n->out, suffix);
}

static void end_names(const struct name_line *n, const char *none) {
    if (n->left_out)
        buf_printf(n->out, " and %zu more", n->left_out);
    buf_printf(n->out, "%s\n", n->out->len == n->start ? none : "");
}

static void describe_system(struct buf *out) {
    char date[32];
    struct tm now;
    struct utsname system = { 0 };
    strftime(date, sizeof date, "%F", localtime_r(&(time_t){ time(NULL) }, &now));
    uname(&system);
    auto_buf struct buf release = { 0 };
    file_read_text("/etc/os-release", &release, &(struct error){ 0 });
    const char *name = strstr(buf_str(&release), "PRETTY_NAME=\"");
    name = name ? strchr(name, '"') + 1 : system.sysname;
    buf_printf(out, "Date: %s\nSystem: %.*s, %s\n", date, (int)strcspn(name, "\"\n"), name,
               system.machine);
}

static int run_git(const struct setup *setup, struct confine *c, const char **argv,
                   struct capture *run) {
    struct proc_spec spec = { (char **)argv, .cwd = setup->cwd, .in = { PROC_NULL } };
    run->timeout_ms = GIT_MS;
    return capture_run(confine_spec(c, spec), run, &(struct error){ 0 }) < 0 || run->status ? -1
                                                                                            : 0;
}

static bool is_large(const char *dot_git) {
    auto_mem char *linked = repository_pointer(dot_git, "gitdir:");
    auto_mem char *index = paths_resolve(linked ? linked : dot_git, "index");
    struct stat st;
    return stat(index, &st) == 0 && (size_t)st.st_size > LARGEST_INDEX;
}

/* git status would run the repository's monitor and filters, so each is turned off. */
static int git_status(const struct setup *setup, struct confine *c, struct capture *run) {
    const char *argv[MOST_ARGUMENTS] = { "git", "--no-optional-locks", "-c", "core.fsmonitor=false",
                                         "-c",  "core.quotePath=false" };
    size_t count = 6;
    auto_jv jv helpers = confine_git_commands(c), settings = jv_array();
    for (struct json_walk w = json_walk(helpers); json_next(&w);) {
        if (span_starts(span_of(w.key), "include") || strchr(w.key, '=') ||
            count > MOST_ARGUMENTS - 8)
            return -1;
        if (!span_starts(span_of(w.key), "filter."))
            continue;
        settings = jv_array_append(settings, jv_string_fmt("%s=", w.key));
        argv[count++] = "-c";
        argv[count++] = json_str_at(settings, json_length(settings) - 1);
    }
    memcpy(argv + count, (const char *[]){ "status", "--porcelain", "-b", "--ignore-submodules" },
           4 * sizeof *argv);
    return run_git(setup, c, argv, run);
}

static void describe_branch(const struct setup *setup, struct confine *c, struct buf *out) {
    auto_capture struct capture run = { 0 };
    if (run_git(setup, c, (const char *[]){ "git", "branch", "--show-current", NULL }, &run) < 0)
        return;
    buf_puts(out, "Git branch: ");
    struct name_line names = { out, out->len };
    add_name(&names, span_trim(buf_span(&run.out)), "");
    end_names(&names, "none");
    buf_puts(out, "Uncommitted: not looked for\n");
}

static void describe_git(const struct setup *setup, struct confine *c, struct buf *out) {
    auto_mem char *dot_git = mem_format("%s/.git", setup->workspace);
    auto_capture struct capture run = { 0 };
    if (access(dot_git, F_OK) < 0)
        return;
    if (is_large(dot_git) || git_status(setup, c, &run) < 0) {
        describe_branch(setup, c, out);
        return;
    }
    struct span rest = buf_span(&run.out), line = { 0 };
    span_split(&rest, '\n', &line);
    buf_puts(out, "Git branch: ");
    struct name_line names = { out, out->len };
    add_name(&names, span_skip(line, strlen("## ")), "\n");
    buf_puts(out, "Uncommitted: ");
    for (names.start = out->len; span_split(&rest, '\n', &line);)
        add_name(&names, span_trim(line), "");
    end_names(&names, "nothing");
}

static void describe_folder(const struct setup *setup, struct buf *out) {
    auto_folder struct folder folder = { 0 };
    if (folder_read(setup->cwd, false, &folder, &(struct error){ 0 }) < 0)
        return;
    buf_puts(out, "Here: ");
    struct name_line names = { out, out->len };
    for (int folders = 1; folders >= 0; folders--)
        for (const struct folder_entry *e = folder.entries; e && e < folder.entries + folder.count;
             e++)
            if (e->is_folder == folders)
                add_name(&names, span_of(e->name), folders ? "/" : "");
    end_names(&names, "nothing");
}

static void describe_sandbox(const struct setup *setup, const struct policy *p, struct buf *out) {
    if (p->off) {
        buf_puts(out, "Writable: anything\nNetwork: open\n");
        return;
    }
    buf_puts(out, "Writable: ");
    struct name_line names = { out, out->len };
    if (policy_rule(p, p->workspace)->access == ACCESS_WRITE)
        add_name(&names, span_of("the project"), "");
    if (p->private_tmp || policy_rule(p, "/tmp")->access == ACCESS_WRITE)
        add_name(&names, span_of(p->private_tmp ? "$TMPDIR" : "/tmp"), "");
    for (size_t i = 0; i < p->count; i++)
        if (p->rules[i].access == ACCESS_WRITE && strcmp(p->rules[i].why, "allow_write") == 0 &&
            !paths_within(p->rules[i].path, setup->workspace))
            add_name(&names, span_of(p->rules[i].path), "");
    end_names(&names, "nothing");
    buf_puts(out, "Network: ");
    names = (struct name_line){ out, out->len };
    for (size_t i = 0; i < json_length(p->hosts); i++)
        add_name(&names, span_of(json_str_at(p->hosts, i)), "");
    end_names(&names, "only your own servers on localhost");
}

void bearings_describe(const struct setup *setup, struct confine *c, struct buf *out) {
    describe_system(out);
    describe_git(setup, c, out);
    describe_folder(setup, out);
    describe_sandbox(setup, confine_policy(c), out);
    buf_printf(out, "User: %s\n", setup->can_ask ? "can be asked" : "away, and cannot be asked");
}
