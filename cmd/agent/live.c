#include "live.h"

#include <dirent.h>
#include <strings.h>

#include "base/clock.h"
#include "base/mem.h"
#include "io/paths.h"
#include "link/socket.h"
#include "term/client.h"
#include "json/json.h"

void live_offer(struct buf *ids) {
    auto_mem char *folder = paths_in(PLACE_RUNTIME, NULL);
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        struct span name = span_of(entries[i]->d_name);
        if (span_ends(name, ".sock") && !span_is(name, TERM_SOCKET ".sock"))
            buf_printf(ids, "%.*s\n", (int)(name.len - strlen(".sock")), name.ptr);
        free(entries[i]);
    }
    free(entries);
}

/* A member of what it answers to sync. NULL if it has none, or does not say in time: one that has
 * been suspended must not hold up the others. */
static char *ask(const char *id, const char *type, const char *member) {
    enum { PATIENCE_MS = 2000 };
    struct error ignored;
    auto_link struct link *session = socket_connect(id, &ignored);
    if (!session)
        return NULL;
    record_bare(&session->out.data, "sync");
    while (!session->in.ended && link_wait(session, clock_ms() + PATIENCE_MS, &ignored) == 0) {
        for (struct record r; link_next(session, &r, &ignored) > 0;)
            if (record_is(r, type))
                return raw_dup(record_get(r, member));
    }
    return NULL;
}

static void add_named(jv *ids, struct span sockets, const char *typed) {
    for (struct span each; span_split(&sockets, '\n', &each);) {
        auto_mem char *id = span_dup(each), *name = ask(id, "status", "name");
        if (name && strcasecmp(name, typed) == 0)
            json_push(ids, jv_string(id));
    }
}

static char *choose_by_folder(jv ids, const char *typed, struct error *err) {
    auto_mem char *here = getcwd(NULL, 0);
    auto_buf struct buf listing = { 0 };
    const char *chosen = NULL;
    size_t matches = 0;
    for (size_t i = 0; i < json_length(ids); i++) {
        auto_mem char *folder = ask(json_str_at(ids, i), "session", "cwd");
        buf_printf(&listing, "\n  %s  %s", json_str_at(ids, i), folder ? folder : "");
        if (here && span_is(span_of(folder), here) && matches++ == 0)
            chosen = json_str_at(ids, i);
    }
    if (matches == 1 && !typed)
        return mem_strdup(chosen);
    return fail_null(err, ERR_USAGE, "several sessions are running; name one:%s",
                     buf_str(&listing));
}

char *live_find(const char *typed, struct error *err) {
    auto_buf struct buf sockets = { 0 };
    auto_jv jv ids = jv_array();
    live_offer(&sockets);
    for (struct span rest = buf_span(&sockets), name; span_split(&rest, '\n', &name);) {
        if (typed && !(*typed && span_starts(name, typed)))
            continue;
        auto_mem char *id = span_dup(name);
        auto_link struct link *session = socket_connect(id, &(struct error){ 0 });
        if (session && span_is(span_of(typed), id))
            return take_mem(&id);
        if (session)
            json_push(&ids, jv_string(id));
    }
    if (typed && json_length(ids) == 0)
        add_named(&ids, buf_span(&sockets), typed);
    if (json_length(ids) > 1)
        return choose_by_folder(ids, typed, err);
    if (json_length(ids) == 1)
        return mem_strdup(json_str_at(ids, 0));
    if (!typed)
        return fail_null(err, ERR_NOT_FOUND,
                         "no session is running; 'agent -c' goes on with this folder's last");
    auto_link struct link *session = socket_connect(typed, err);
    return session ? mem_strdup(typed) : NULL;
}
