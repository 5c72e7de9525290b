#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/id.h"
#include "base/mem.h"
#include "io/fd.h"
#include "pages/panel.h"
#include "store/beneath.h"
#include "store/state.h"
#include "trust/digest.h"

enum { MOST_ID = 200, LEAST_TOKEN = 32 };

static const char id_letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

bool store_valid_id(const char *id) {
    return id && *id && !id[strspn(id, id_letters)] && strlen(id) <= MOST_ID;
}

char *store_slug(const char *text) {
    auto_buf struct buf slug = { 0 };
    for (text += strcspn(text, id_letters); *text; text += strcspn(text, id_letters)) {
        size_t run = strspn(text, id_letters);
        buf_printf(&slug, "%.*s-", (int)run, text);
        text += run;
    }
    struct span kept =
        span_head(span_skip(buf_span(&slug), strspn(buf_str(&slug), "-")), MOST_ID / 2);
    while (span_ends(kept, "-"))
        kept.len--;
    return span_dup(kept);
}

/* Notes the file in one of the two lists, and says whether it is to be written. */
static bool is_due(struct store *s, int folder, const char *name, bool overwrite) {
    bool due = overwrite || !beneath_exists(folder, name);
    json_push(due ? &s->created : &s->preserved,
              jv_string_fmt("%s/%s", folder == s->root ? s->path : s->session_path, name));
    return due;
}

static int provide(struct store *s, int folder, const char *name, const char *text, bool overwrite,
                   struct error *err) {
    return is_due(s, folder, name, overwrite) ? beneath_replace(folder, name, span_of(text), err)
                                              : 0;
}

int store_write_shell(struct store *s, bool overwrite, struct error *err) {
    if (beneath_make_folder(s->root, "shell", err) < 0)
        return -1;
    for (const struct shell_file *file = shell_files; file->name; file++) {
        auto_mem char *path = mem_format("shell/%s", file->name);
        if (provide(s, s->root, path, file->text, overwrite, err) < 0)
            return -1;
    }
    return 0;
}

/* Sessions have locks of their own, but share the token. */
int store_provide_token(struct store *s, struct error *err) {
    auto_fd int lock = beneath_lock(s->root, STORE_TOKEN ".lock", err);
    auto_mem char *token = mem_format("%s%s\n", id_token().text, id_token().text);
    return lock < 0 ? -1 : provide(s, s->root, STORE_TOKEN, token, false, err);
}

static int furnish_project(struct store *s, bool reset, struct error *err) {
    if (provide(s, s->root, ".gitignore", "*\n", reset, err) < 0 ||
        store_provide_token(s, err) < 0 || beneath_make_folder(s->root, "assets", err) < 0 ||
        beneath_make_folder(s->root, "assets/generated", err) < 0)
        return -1;
    return store_write_shell(s, reset, err);
}

/* The state comes last: its presence says that all is there. */
static int furnish_session(struct store *s, bool reset, struct error *err) {
    auto_buf struct buf placeholder = { 0 };
    panel_placeholder(&placeholder);
    seal_add(s, &placeholder);
    if (beneath_make_folder(s->folder, "panels", err) < 0 ||
        provide(s, s->folder, "panels/main.html", buf_str(&placeholder), reset, err) < 0 ||
        provide(s, s->folder, STORE_INBOX, "", false, err) < 0 ||
        provide(s, s->folder, STORE_LOG, "", false, err) < 0)
        return -1;
    if (!is_due(s, s->folder, STORE_STATE, reset))
        return 0;
    auto_jv jv state = state_initial(s), event = log_event("initialized");
    json_set(&event, "project_root", jv_string(s->project));
    return state_save(s, &state, NULL, err) < 0 ? -1 : log_append(s, event, err);
}

static int enter_session(struct store *s, bool make, struct error *err) {
    bool is_main = !strcmp(s->session, STORE_MAIN_SESSION);
    auto_mem char *name = is_main ? mem_strdup(".") : mem_format("sessions/%s", s->session);
    s->session_path = is_main ? mem_strdup(s->path) : mem_format("%s/%s", s->path, name);
    if (make && !is_main &&
        (beneath_make_folder(s->root, "sessions", err) < 0 ||
         beneath_make_folder(s->root, name, err) < 0))
        return -1;
    s->folder = beneath_open(s->root, name, O_RDONLY | O_DIRECTORY, err);
    if (s->folder < 0 || (make && beneath_make_folder(s->folder, "inbox", err) < 0))
        return -1;
    s->lock = beneath_lock(s->folder, STORE_INBOX ".lock", err);
    return s->lock < 0 ? -1 : 0;
}

static int enter(struct store *s, enum store_mode mode, struct error *err) {
    bool make = mode != STORE_EXISTING;
    if (make && mkdir(s->path, 0700) < 0 && errno != EEXIST)
        return fail(err, ERR_IO, "cannot make the folder: %m");
    s->root = open(s->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (s->root < 0 && (errno == ENOTDIR || errno == ELOOP))
        return fail(err, ERR_IO, "it is a link or a file, and must be a folder; remove it");
    if (s->root < 0)
        return fail(err, errno == ENOENT ? ERR_NOT_FOUND : ERR_IO, "%m");
    if (origin_check(s->root, s->path, make, err) < 0 || enter_session(s, make, err) < 0)
        return -1;
    if (mode <= STORE_CREATE && beneath_exists(s->folder, STORE_STATE))
        return 0;
    if (!make)
        return fail(err, ERR_NOT_FOUND, "there is no state");
    if (furnish_project(s, mode == STORE_RESET, err) < 0)
        return -1;
    return furnish_session(s, mode == STORE_RESET, err);
}

int store_open(struct store *s, const char *project, const char *session, enum store_mode mode,
               struct error *err) {
    s->created = jv_array();
    s->preserved = jv_array();
    s->session = session ? session : STORE_MAIN_SESSION;
    if (!store_valid_id(s->session))
        return fail(err, ERR_USAGE, "'%s' cannot name a session; use letters, digits, '_' and '-'",
                    s->session);
    s->project = realpath(project ? project : ".", NULL);
    if (!s->project)
        return fail(err, ERR_IO, "cannot use the project '%s': %m", project ? project : ".");
    s->path = mem_format("%s/" STORE_NAME, s->project);
    if (enter(s, mode, err) == 0)
        return 0;
    if (err->kind == ERR_NOT_FOUND && mode == STORE_EXISTING)
        return fail(err, ERR_NOT_FOUND, "'%s' is not set up; run 'agent-web init%s%s' there",
                    s->project, session ? " --session " : "", session ? session : "");
    if (err->kind != ERR_POLICY)
        err->kind = ERR_IO;
    return fail_context(err, "in '%s'", s->path);
}

char *store_token(const struct store *s, struct error *err) {
    auto_buf struct buf text = { 0 };
    auto_mem char *token = beneath_read(s->root, STORE_TOKEN, &text, err) < 0
                               ? NULL
                               : span_dup(span_trim(buf_span(&text)));
    if (!token || !store_valid_id(token) || strlen(token) < LEAST_TOKEN)
        return fail_null(err, ERR_IO, "'%s/%s' holds no token; remove it and run 'agent-web init'",
                         s->path, STORE_TOKEN);
    return take_mem(&token);
}

bool store_served(const struct store *s, struct buf *address) {
    struct error ignored;
    auto_fd int fd = beneath_open(s->folder, STORE_SERVER, O_RDONLY, &ignored);
    return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 &&
           (!address || fd_read_all(fd, BUFSIZ, address, &ignored) == 0);
}

void store_close(struct store *s) {
    drop_fd(&s->lock);
    drop_fd(&s->folder);
    drop_fd(&s->root);
    free(s->project);
    free(s->path);
    free(s->session_path);
    jv_free(s->created);
    jv_free(s->preserved);
    *s = (struct store)STORE_CLOSED;
}

#define FORMAT "<!-- %s -->\n"

enum { SEAL_BYTES = sizeof FORMAT - sizeof "%s" + sizeof(struct digest) - 1 };

/* The caller owns the result, which is empty if there is no token. */
static char *seal_of(const struct store *s, struct span html) {
    auto_mem char *token = store_token(s, &(struct error){ 0 });
    if (!token)
        return mem_strdup("");
    auto_mem char *both = mem_format("%s %s", token, digest_of(html).hex);
    return mem_format(FORMAT, digest_of(span_of(both)).hex);
}

void seal_add(const struct store *s, struct buf *html) {
    auto_mem char *seal = seal_of(s, buf_span(html));
    buf_puts(html, seal);
}

bool seal_holds(const struct store *s, struct span html) {
    if (html.len < SEAL_BYTES)
        return false;
    auto_mem char *seal = seal_of(s, span_head(html, html.len - SEAL_BYTES));
    return *seal && span_ends(html, seal);
}
