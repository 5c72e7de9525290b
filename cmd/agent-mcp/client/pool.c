#include "client/pool.h"

#include "base/clock.h"
#include "base/mem.h"
#include "client/features.h"

enum { LEAVE_MS = 500 };

static struct server **place_of(const struct pool *p, const char *name) {
    for (size_t i = 0; i < p->count; i++)
        if (p->all[i] && strcmp(p->all[i]->name, name) == 0)
            return &p->all[i];
    return NULL;
}

static struct server *make(const char *name, jv written, const struct setup *setup,
                           struct masks *masks) {
    struct server *s = mem_new(sizeof *s);
    s->name = mem_strdup(name);
    s->written = jv_copy(written);
    s->setup = setup;
    s->entry.masks = masks;
    if (entry_read(written, setup->project, &s->entry, &s->fault) == 0 && !s->entry.url)
        child_check_pins(&s->entry, setup, &(struct error){ 0 }); /* a start reports it */
    return s;
}

void pool_configure(struct pool *p, const struct setup *setup) {
    auto_pool struct pool old = *p;
    auto_jv jv entries = settings_get(setup->settings, "mcp");
    *p = (struct pool){ .masks = old.masks };
    for (struct json_walk w = json_walk(entries); json_next(&w);) {
        if (json_true(w.value, "disabled"))
            continue;
        auto_mem char *name = entry_name(w.key);
        struct server **twin = place_of(p, name), **before = place_of(&old, name);
        if (twin) {
            error_set(&(*twin)->fault, ERR_CONFIG, "'%s' goes by this name too; rename one", w.key);
            continue;
        }
        bool same = before && !(*before)->fault.kind &&
                    jv_equal(jv_copy((*before)->written), jv_copy(w.value));
        p->all = mem_grow(p->all, p->count, sizeof(struct server *));
        p->all[p->count++] = same ? take_mem(before) : make(name, w.value, setup, p->masks);
    }
}

struct server *pool_find(const struct pool *p, const char *name, struct error *err) {
    struct server **found = place_of(p, name);
    if (found)
        return *found;
    if (p->count == 0)
        return fail_null(
            err, ERR_NOT_FOUND,
            "no MCP server is set; add one under 'mcp' in the config, as agent-mcp(1) shows");
    auto_buf struct buf names = { 0 };
    for (size_t i = 0; i < p->count; i++)
        buf_printf(&names, "%s%s", i ? ", " : "", p->all[i]->name);
    return fail_null(err, ERR_NOT_FOUND, "there is no MCP server '%s'; the servers are: %s", name,
                     buf_str(&names));
}

int pool_list(struct pool *p, const struct server *only, const struct waiter *w,
              struct buf *remarks, struct error *err) {
    for (size_t i = 0; i < p->count && !only; i++)
        if (!p->all[i]->failure.kind)
            server_start(p->all[i], &(struct error){ 0 });
    for (size_t i = 0; i < p->count; i++) {
        struct server *s = p->all[i];
        struct error why = s->failure;
        if (only && s != only)
            continue;
        s->listed = false;
        if ((only || !why.kind) && tools_list(s, w, remarks, &why) == 0)
            continue;
        if (why.kind == ERR_CANCELLED)
            return fail(err, why.kind, "%s", why.message);
        buf_printf(remarks, "MCP server '%s': %s\n", s->name, why.message);
    }
    return 0;
}

void pool_tend(struct pool *p, int fd) {
    auto_waits struct waits w = { 0 };
    for (bool readable = false; !readable;) {
        waits_add(&w, fd, POLLIN, &readable);
        for (size_t i = 0; i < p->count; i++)
            if (p->all[i]->child)
                child_watch(p->all[i]->child, &w);
        waits_wait(&w);
        for (size_t i = 0; i < p->count; i++) {
            struct server *s = p->all[i];
            auto_exchange struct exchange idle = { 0 };
            if (s->child && child_serve(s->child, &idle, &(struct error){ 0 }) < 0)
                server_stop(s, 0);
            s->listed &= !idle.tools_changed;
        }
    }
}

void pool_free(struct pool *p) {
    int64_t deadline = clock_ms() + LEAVE_MS;
    for (size_t i = 0; i < p->count; i++)
        if (p->all[i] && p->all[i]->child)
            child_dismiss(p->all[i]->child);
    for (size_t i = 0; i < p->count; i++) {
        struct server *s = p->all[i];
        if (!s)
            continue;
        server_stop(s, deadline);
        entry_free(&s->entry);
        buf_free(&s->tools);
        jv_free(s->written);
        free(s->instructions);
        free(s->name);
        free(s);
    }
    free(p->all);
    *p = (struct pool){ 0 };
}
