#include "core/core.h"

#include <stdio.h>

#include "base/mem.h"

struct peer *core_add_peer(struct core *c, enum peer_role role) {
    struct peer **end = &c->peers;
    while (*end)
        end = &(*end)->next;
    *end = mem_new(sizeof **end);
    **end = (struct peer){ .number = ++c->peers_made, .role = role, .command = jv_invalid() };
    return *end;
}

struct peer *core_find_peer(const struct core *c, unsigned number) {
    struct peer *p = c->peers;
    while (p && p->number != number)
        p = p->next;
    return p;
}

void core_remove_peer(struct core *c, struct peer *p) {
    struct peer **at = &c->peers;
    while (*at != p)
        at = &(*at)->next;
    *at = p->next;
    jv_free(p->command);
    buf_free(&p->out);
    free(p);
}

static void add_unmuted(struct buf *out, struct span events, struct span muted) {
    for (struct span line; span_split(&events, '\n', &line);) {
        struct record r = record_trust(line);
        bool is_muted = false;
        for (struct raw_walk w = raw_walk(muted); !is_muted && raw_next(&w);)
            is_muted = span_equal(raw_inside(w.value), r.type);
        if (!is_muted || (record_is(r, "assistant") && record_get(r, "sources").ptr))
            record_forward(out, r);
    }
}

void core_flush(struct core *c) {
    for (struct peer *p = c->peers; p && c->events.len; p = p->next) {
        if (p->role != PEER_CLIENT || p->fate != PEER_KEEP)
            continue;
        if (p->stdio && c->muted.len)
            add_unmuted(&p->out, buf_span(&c->events), buf_span(&c->muted));
        else
            buf_add(&p->out, buf_span(&c->events));
    }
    buf_clear(&c->events);
}

struct buf *core_private(struct core *c, unsigned client) {
    core_flush(c);
    buf_resize(&c->discarded, 0);
    struct peer *p = core_find_peer(c, client);
    return p && p->fate == PEER_KEEP ? &p->out : &c->discarded;
}

enum progress core_fail_as(struct core *c, const char *subtype, enum error_kind kind,
                           const char *format, ...) {
    if (core_failed(c))
        return FAILED;
    va_list args;
    va_start(args, format);
    vsnprintf(c->failure.message, sizeof c->failure.message, format, args);
    va_end(args);
    c->failure.kind = kind;
    c->failure_subtype = subtype;
    return FAILED;
}

void core_free(struct core *c) {
    change_clear(&c->change);
    while (c->peers)
        core_remove_peer(c, c->peers);
    setup_free(&c->setup);
    jv_free(c->schema);
    buf_free(&c->events);
    buf_free(&c->muted);
    buf_free(&c->discarded);
}
