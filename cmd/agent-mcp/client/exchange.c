#include "client/exchange.h"

#include "base/clock.h"

enum { MOST_TIMEOUTS = 10 }; /* for a call that keeps reporting progress */

void exchange_begin(struct exchange *x) {
    x->deadline = clock_ms() + x->timeout_ms;
    x->last_deadline = x->deadline + (MOST_TIMEOUTS - 1) * x->timeout_ms;
}

static void take_progress(struct exchange *x, struct span params) {
    if (!x->id || raw_int(raw_get(params, "progressToken"), -1) != x->id)
        return;
    int64_t later = clock_ms() + x->timeout_ms;
    x->deadline = later < x->last_deadline ? later : x->last_deadline;
    if (!x->waiter->progress)
        return;
    auto_buf struct buf line = { 0 };
    double total = raw_number(raw_get(params, "total"), 0);
    raw_text(&line, raw_get(params, "message"));
    if (line.len == 0)
        buf_printf(&line, total > 0 ? "%g of %g" : "%g", raw_number(raw_get(params, "progress"), 0),
                   total);
    buf_puts(&line, span_ends(buf_span(&line), "\n") ? "" : "\n");
    x->waiter->progress(x->waiter->watch->context, buf_span(&line));
}

bool exchange_take(struct exchange *x, struct span text, struct buf *replies) {
    struct rpc m;
    if (rpc_parse(text, &x->scratch, &m, &(struct error){ 0 }) != 0)
        return false;
    if (m.kind == RPC_REQUEST && raw_is(m.method, "ping")) {
        rpc_result(replies, m.id);
        rpc_end(replies);
    } else if (m.kind == RPC_REQUEST) {
        protocol_refuse(replies, &m);
    } else if (raw_is(m.method, "notifications/progress")) {
        take_progress(x, m.params);
    } else if (m.kind == RPC_NOTIFICATION) {
        x->tools_changed |= raw_is(m.method, "notifications/tools/list_changed");
    } else if (x->id && x->state == EXCHANGE_OPEN &&
               (raw_int(m.id, -1) == x->id ||
                (x->alone && m.kind == RPC_ERROR && raw_kind(m.id) == RAW_NULL))) {
        x->state = m.kind == RPC_ERROR ? EXCHANGE_ERROR : EXCHANGE_RESULT;
        buf_add(&x->answer, m.kind == RPC_ERROR ? m.error : m.result);
    }
    return true;
}

int64_t exchange_code(const struct exchange *x) {
    return x->state == EXCHANGE_ERROR ? raw_int(raw_get(buf_span(&x->answer), "code"), 0) : 0;
}

void exchange_free(struct exchange *x) {
    buf_free(&x->answer);
    buf_free(&x->scratch);
}
