#include <locale.h>
#include <wctype.h>

#include "base/mem.h"
#include "commands/commands.h"
#include "store/catalog.h"
#include "text/text.h"

enum { LEAD = 30, EXCERPT = 110 };

static bool all;
static const char *output = "text";

struct session_search {
    struct subcommand sub;
    struct buf needle, text, folded;
    size_t matches;
};

static void search_free(struct session_search *s) {
    subcommand_free(&s->sub);
    buf_free(&s->needle);
    buf_free(&s->text);
    buf_free(&s->folded);
}

/* To lower case, except for the few letters whose size would change: places must stay the same. */
static void fold(struct buf *out, struct span text) {
    buf_resize(out, 0);
    char *room = buf_room(out, text.len + 4);
    const uint64_t each = 0x0101010101010101U, high = 0x80 * each;
    for (size_t i = 0; i < text.len; i++) {
        /* ASCII goes by the word: a sum's high bit says whether a byte has reached that letter. */
        for (uint64_t word; text.len - i > sizeof word; i += sizeof word) {
            memcpy(&word, text.ptr + i, sizeof word);
            if (word & high)
                break;
            word |= ((word + (0x80 - 'A') * each) & ~(word + (0x7f - 'Z') * each) & high) >> 2;
            memcpy(room + i, &word, sizeof word);
        }
        unsigned char c = (unsigned char)text.ptr[i];
        room[i] = (char)(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
        uint32_t code;
        size_t size = c < 0x80 ? 0 : utf8_decode(span_skip(text, i), &code);
        if (size) {
            buf_resize(out, i);
            utf8_encode(out, towlower(code));
            if (out->len != i + size)
                memcpy(room + i, text.ptr + i, size);
            i += size - 1;
        }
    }
    buf_resize(out, text.len);
}

static void add_strings(struct buf *out, struct span raw) {
    if (raw_kind(raw) == RAW_STRING) {
        raw_text(out, raw);
        buf_putc(out, '\n');
    }
    for (struct raw_walk w = raw_walk(raw); raw_next(&w);)
        add_strings(out, w.value);
}

/* What people and models wrote, without ids, signatures or images. */
static void add_words(struct buf *out, struct span object) {
    static const char *const keys[] = { "text", "summary", "input", "content", NULL };
    struct span values[COUNT_OF(keys)];
    raw_pick(object, keys, values);
    for (size_t i = 0; keys[i]; i++) {
        if (raw_kind(values[i]) != RAW_ARRAY)
            add_strings(out, values[i]);
        else
            for (struct raw_walk w = raw_walk(values[i]); raw_next(&w);)
                add_words(out, w.value);
    }
}

static void report(struct session_search *s, const char *id, size_t turn, struct record r,
                   size_t at) {
    struct span text = buf_span(&s->text), lead = utf8_tail(span_head(text, at), LEAD);
    auto_buf struct buf excerpt = { 0 };
    buf_puts(&excerpt, lead.ptr > text.ptr ? "…" : "");
    listing_excerpt(&excerpt, span_skip(text, at - lead.len), EXCERPT + s->needle.len);
    struct buf *out = &s->sub.out.data;
    if (strcmp(output, "text") == 0) {
        buf_printf(out, "%s  %zu  %.*s: %s\n", id, turn, SPAN_ARG(r.type), buf_str(&excerpt));
        return;
    }
    emit_record(out, "match");
    emit_str(out, "id", id);
    emit_int(out, "turn", (int64_t)turn);
    emit_text(out, "in", r.type);
    emit_text(out, "text", buf_span(&excerpt));
    emit_raw(out, "time", record_get(r, "time"));
    emit_end(out);
}

static int search_file(struct session_search *s, const char *path, struct error *err) {
    auto_mapping struct mapping m = { 0 };
    if (mapping_open(&m, path, err) < 0) {
        cli_say("%s", err->message); /* the others are still worth searching */
        return 0;
    }
    auto_history struct history h = { 0 };
    history_read(&h, m.text, &m.damage);
    mapping_report(&m, &s->sub.sessions.notices);
    for (size_t i = 0, turn = 0; i < h.count; i++) {
        struct record r = h.records[i];
        turn += record_is(r, "user");
        buf_resize(&s->text, 0);
        add_words(&s->text, r.json);
        if (record_is(r, "name"))
            add_strings(&s->text, record_get(r, "name"));
        fold(&s->folded, buf_span(&s->text));
        const char *hit = memmem(s->folded.data, s->folded.len, s->needle.data, s->needle.len);
        if (hit)
            report(s, m.head.id.text, turn, r, (size_t)(hit - s->folded.data));
        s->matches += hit != NULL;
        if (sink_spill(&s->sub.out, err) < 0)
            return -1;
    }
    return s->sub.out.data.len ? sink_flush(&s->sub.out, err) : 0;
}

static int run(const struct cli_args *args, struct error *err) {
    __attribute__((cleanup(search_free))) struct session_search s = { 0 };
    setlocale(LC_CTYPE, "C.UTF-8");
    fold(&s.needle, span_of(args->words[args->count - 1]));
    if (s.needle.len == 0)
        return fail(err, ERR_USAGE, "the text to search for is empty");
    if (subcommand_start(&s.sub, err) < 0)
        return -1;
    if (args->count > 1) {
        auto_mem char *path = catalog_find(s.sub.sessions.workspace, args->words[0], err);
        return !path || search_file(&s, path, err) < 0 ? -1 : s.matches == 0;
    }
    auto_listing struct listing l = { 0 };
    listing_read(&l, all ? NULL : s.sub.sessions.workspace);
    for (size_t i = 0; i < l.count; i++)
        if (search_file(&s, l.sessions[i].path, err) < 0)
            return -1;
    return s.matches == 0;
}

static const struct cli_option options[] = {
    { "all", "search the sessions of every folder", 'a', .on = &all },
    { "output", "lines to read, or records", .arg = "FORM", .text = &output,
      .choices = output_forms },
    { 0 },
};

const struct cli_command command_search = {
    "search",
    "[ID] TEXT",
    "find text, in any letter case, in this folder's sessions",
    run,
    options,
    .min_words = 1,
    .max_words = 2,
};
