/* The cost subcommand. It counts all that was paid for, undone turns too. */
#include <inttypes.h>
#include <time.h>

#include "commands/commands.h"
#include "store/catalog.h"
#include "transcript/misses.h"
#include "transcript/totals.h"

enum table { BY_SESSION, BY_DAY, BY_MODEL, BY_CAUSE, TABLE_COUNT };

static const char *const tables[] = { "session", "day", "model", "miss", NULL };

static bool all;
static const char *output = "text", *by;

struct cost_row {
    char *key;
    int64_t count; /* of requests, or of misses */
    struct spend spend;
    double warming; /* the part of the cost that only kept the cache warm */
};

struct cost_report {
    struct subcommand sub;
    struct cost_row *rows[TABLE_COUNT], total;
    size_t counts[TABLE_COUNT];
};

static void report_free(struct cost_report *r) {
    for (enum table t = 0; t < TABLE_COUNT; t++) {
        while (r->counts[t])
            free(r->rows[t][--r->counts[t]].key);
        free(r->rows[t]);
    }
    subcommand_free(&r->sub);
}

static void add_to(struct cost_row *row, struct cost_row more) {
    row->count += more.count;
    row->warming += more.warming;
    spend_add(&row->spend, more.spend);
}

static void add(struct cost_report *r, enum table t, const char *key, struct cost_row more) {
    size_t at = r->counts[t];
    while (at > 0 && strcmp(r->rows[t][at - 1].key, key) != 0)
        at--;
    if (at == 0) {
        r->rows[t] = mem_grow(r->rows[t], r->counts[t], sizeof **r->rows);
        r->rows[t][r->counts[t]].key = mem_strdup(key);
        at = ++r->counts[t];
    }
    add_to(&r->rows[t][at - 1], more);
}

static void add_day(struct cost_report *r, const char *stamp, struct cost_row more) {
    char day[32] = "unknown";
    struct tm parts = { 0 };
    if (stamp && strptime(stamp, "%Y-%m-%dT%H:%M:%S", &parts) &&
        localtime_r(&(time_t){ timegm(&parts) }, &parts))
        strftime(day, sizeof day, "%Y-%m-%d", &parts);
    add(r, BY_DAY, day, more);
}

/* A warming record holds the total so far, which is left in *warming. */
static struct cost_row paid_for(struct record record, struct spend *warming) {
    if (!record_is(record, "warming")) {
        struct spend spend =
            record_is(record, "compaction") ? spend_of(record.json) : spend_in(record);
        return (struct cost_row){ .count = usage_sum(spend.usage) > 0, .spend = spend };
    }
    struct spend before = *warming, now = *warming = spend_of(record_get(record, "total"));
    now.cost -= before.cost;
    usage_add(&now.usage, (struct usage){ -before.usage.input, -before.usage.output,
                                          -before.usage.cache_read, -before.usage.cache_write });
    return (struct cost_row){ .count = 1, .spend = now, .warming = now.cost };
}

static void count_file(struct cost_report *r, const char *path) {
    auto_mapping struct mapping m = { 0 };
    auto_buf struct buf scratch = { 0 };
    auto_mem char *model = mem_strdup("unknown");
    struct misses misses = { 0 };
    struct spend warming = { 0 };
    struct error err;
    if (mapping_open(&m, path, &err) < 0) {
        cli_say("%s", err.message); /* the others are still worth counting */
        return;
    }
    struct record record;
    for (struct span rest = m.text, line; span_split(&rest, '\n', &line);) {
        if (stored_parse(line, &scratch, &record, &m.damage) <= 0)
            continue;
        struct miss miss = misses_follow(&misses, record);
        struct cost_row row = paid_for(record, &warming);
        if (row.count == 0)
            continue;
        if (raw_inside(record_get(record, "model")).len) {
            free(model);
            model = raw_dup(record_get(record, "model"));
        }
        auto_mem char *stamp = raw_dup(record_get(record, "time"));
        if (m.head.parent_id && m.head.time && stamp && strcmp(stamp, m.head.time) < 0)
            continue; /* a fork's parent has paid for it */
        add(r, BY_SESSION, m.head.id.text, row);
        add(r, BY_MODEL, record_is(record, "tool_result") ? "(subagents)" : model, row);
        add_day(r, stamp, row);
        add_to(&r->total, row);
        if (miss.tokens)
            add(r, BY_CAUSE, miss.cause,
                (struct cost_row){ .count = 1, .spend.usage.input = miss.tokens });
    }
    mapping_report(&m, &r->sub.sessions.notices);
}

static double hit_rate(struct usage u) {
    return u.cache_read ? (double)u.cache_read / (double)(usage_sum(u) - u.output) : 0;
}

static void emit_row(struct buf *out, enum table t, const struct cost_row *row) {
    emit_record(out, "cost");
    emit_str(out, tables[t], row->key);
    emit_int(out, "requests", row->count);
    if (t == BY_CAUSE) {
        emit_int(out, "tokens", row->spend.usage.input);
    } else {
        spend_emit(out, "cost_usd", row->spend);
        emit_number(out, "warming_usd", row->warming);
        emit_number(out, "hit_rate", hit_rate(row->spend.usage));
    }
    emit_end(out);
}

static void add_line(struct buf *out, enum table t, const struct cost_row *row, int width) {
    auto_buf struct buf key = { 0 };
    struct usage u = row->spend.usage;
    listing_excerpt(&key, span_of(row->key ? row->key : "total"), SIZE_MAX);
    buf_printf(out, "%-*s %9" PRId64 " %13" PRId64, width, buf_str(&key), row->count,
               usage_sum(u) - u.output);
    auto_mem char *cost =
        row->spend.unpriced && row->spend.cost == 0
            ? mem_strdup("unknown")
            : mem_format("%s$%.2f", row->spend.unpriced ? ">" : "", row->spend.cost);
    if (t != BY_CAUSE)
        buf_printf(out, " %10" PRId64 " %6.0f%% %10s", u.output, 100 * hit_rate(u), cost);
    buf_putc(out, '\n');
}

static int by_key(const void *a, const void *b) {
    return strcmp(((const struct cost_row *)a)->key, ((const struct cost_row *)b)->key);
}

static void print(struct cost_report *r) {
    struct buf *out = &r->sub.out.data;
    bool text = strcmp(output, "text") == 0;
    int width = 12;
    for (enum table t = 0; t < TABLE_COUNT; t++)
        for (size_t i = 0; i < r->counts[t]; i++)
            width = (int)strlen(r->rows[t][i].key) > width ? (int)strlen(r->rows[t][i].key) : width;
    for (enum table t = 0; t < TABLE_COUNT; t++) {
        if (r->counts[t] == 0 || (by && strcmp(by, tables[t]) != 0))
            continue;
        if (t != BY_SESSION)
            qsort(r->rows[t], r->counts[t], sizeof **r->rows, by_key);
        if (text)
            buf_printf(out, "%s%-*s  requests %s\n", out->len ? "\n" : "", width,
                       t == BY_CAUSE ? "cache miss" : tables[t],
                       t == BY_CAUSE ? "  tokens lost"
                                     : "    tokens in        out  cached       cost");
        for (size_t i = 0; i < r->counts[t]; i++)
            if (text)
                add_line(out, t, &r->rows[t][i], width);
            else
                emit_row(out, t, &r->rows[t][i]);
        if (text && t != BY_CAUSE && r->counts[t] > 1)
            add_line(out, t, &r->total, width);
    }
    if (text && r->total.warming > 0)
        buf_printf(out, "\nKeeping the cache warm took $%.2f of that.\n", r->total.warming);
}

static int run(const struct cli_args *args, struct error *err) {
    __attribute__((cleanup(report_free))) struct cost_report r = { 0 };
    auto_listing struct listing l = { 0 };
    if (subcommand_start(&r.sub, err) < 0)
        return -1;
    if (args->count) {
        auto_mem char *path = catalog_find(r.sub.sessions.workspace, args->words[0], err);
        if (!path)
            return -1;
        count_file(&r, path);
    } else {
        listing_read(&l, all ? NULL : r.sub.sessions.workspace);
    }
    for (size_t i = 0; i < l.count; i++)
        count_file(&r, l.sessions[i].path);
    if (r.total.count == 0 && isatty(STDOUT_FILENO))
        cli_say(all || args->count ? "nothing was spent"
                                   : "nothing was spent in this folder; try --all");
    print(&r);
    return sink_flush(&r.sub.out, err);
}

static const struct cli_option options[] = {
    { "all", "count the sessions of every folder", 'a', .on = &all },
    { "by", "only one of the tables", .arg = "WHAT", .text = &by, .choices = tables },
    { "output", "lines to read, or records", .arg = "FORM", .text = &output,
      .choices = output_forms },
    { 0 },
};

const struct cli_command command_cost = {
    "cost",
    "[ID]",
    "print the spending by session, day and model, and the cache's misses",
    run,
    options,
    .max_words = 1,
    .complete = complete_session_id,
};
