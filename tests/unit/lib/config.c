/* Properties of the YAML reader and of the splicer, on documents written in many styles. */
#include "base/mem.h"
#include "check.h"
#include "config/edit.h"
#include "config/splice.h"
#include "config/yaml.h"

enum { ROUNDS = 3000 };

static const char *const names[] = { "a", "b", "key", "é漢", "x.y", "two words" };

/* A document, and what it means. */
struct writer {
    struct buf text;
    const char *newline;
    int comments;
};

static jv random_scalar(void) {
    static const char *const awkward[] = { "",     "true", "null",         "12", "~",
                                           "a: b", "- x",  "x #y",         "[",  "*a",
                                           "~/in", "a:b",  "http://h:1/v1" };
    auto_buf struct buf text = { 0 };
    random_text(&text, 4, false);
    switch (random_below(5)) {
    case 0:
        return jv_number((double)random_below(1000));
    case 1:
        return jv_bool(random_below(2) == 1);
    case 2:
        return jv_string(RANDOM_OF(awkward));
    default:
        return json_of_text(buf_span(&text));
    }
}

static jv random_value(int depth) {
    size_t kind = depth ? random_below(4) : 0;
    jv value = kind < 2 ? random_scalar() : kind == 2 ? jv_array() : jv_object();
    for (size_t count = kind < 2 ? 0 : 1 + random_below(3); count > 0; count--) {
        if (kind == 2)
            json_push(&value, random_value(depth - 1));
        else
            json_set(&value, RANDOM_OF(names), random_value(depth - 1));
    }
    return value;
}

static void end_line(struct writer *w, bool may_comment) {
    if (may_comment && random_below(3) == 0)
        buf_printf(&w->text, "  # é note%d.", w->comments++);
    buf_puts(&w->text, w->newline);
}

static jv write_mapping(struct writer *w, int indent, int depth);

/* What follows a key's colon. */
static jv write_value(struct writer *w, int indent, int depth) {
    jv value = jv_invalid();
    size_t style = random_below(depth ? 8 : 6);
    if (style == 0) {
        end_line(w, true);
    } else if (style == 1) {
        buf_puts(&w->text, " |-");
        end_line(w, true);
        buf_printf(&w->text, "%*s# text%s", indent + 2, "", w->newline);
        buf_printf(&w->text, "%*smore%s", indent + 2, "", w->newline);
        value = jv_string("# text\nmore");
    } else if (style == 2) {
        end_line(w, true);
        for (size_t count = 1 + random_below(2), pad = 2 * random_below(2); count > 0; count--) {
            jv element = random_scalar();
            buf_printf(&w->text, "%*s- ", indent + (int)pad, "");
            render_yaml(&w->text, element);
            end_line(w, true);
            json_push(&value, element);
        }
    } else if (style < 6) {
        buf_putc(&w->text, ' ');
        render_yaml(&w->text, value = random_value(2));
        end_line(w, true);
    } else {
        end_line(w, true);
        value = write_mapping(w, indent + 1 + (int)random_below(4), depth - 1);
    }
    return value;
}

static jv write_mapping(struct writer *w, int indent, int depth) {
    jv object = jv_object();
    size_t first = random_below(COUNT_OF(names));
    for (size_t i = 0, count = 1 + random_below(4); i < count; i++) {
        const char *name = names[(first + i) % COUNT_OF(names)];
        if (random_below(4) == 0) {
            buf_printf(&w->text, "%*s# note%d.", indent, "", w->comments++);
            end_line(w, false);
        }
        buf_printf(&w->text, random_below(4) ? "%*s%s:" : "%*s'%s':", indent, "", name);
        json_set(&object, name, write_value(w, indent, depth));
    }
    return object;
}

static jv write_document(struct writer *w) {
    static const char *const newlines[] = { "\n", "\r\n" };
    w->newline = RANDOM_OF(newlines);
    buf_printf(&w->text, "%s%s", random_below(4) ? "# head" : "---", w->newline);
    if (random_below(20) == 0)
        return jv_object();
    jv meaning = write_mapping(w, 0, 2);
    if (random_below(4) == 0)
        buf_resize(&w->text, w->text.len - strlen(w->newline));
    return meaning;
}

/* An emptied mapping reads as no value at all. */
static jv pruned(jv value) {
    if (!json_is(value, JV_KIND_OBJECT))
        return jv_copy(value);
    auto_jv jv kept = jv_invalid();
    for (struct json_walk w = json_walk(value); json_next(&w);)
        json_set(&kept, w.key, pruned(w.value));
    return json_length(kept) ? take_jv(&kept) : jv_invalid();
}

static bool reads_as(struct span text, jv meaning) {
    auto_jv jv read = jv_invalid();
    if (yaml_read(text, "f", NULL, &read, &(struct error){ 0 }) < 0)
        return false;
    auto_jv jv a = pruned(read);
    auto_jv jv b = pruned(meaning);
    return jv_is_valid(a) && jv_is_valid(b) ? jv_equal(take_jv(&a), take_jv(&b))
                                            : jv_is_valid(a) == jv_is_valid(b);
}

static void a_document_reads_as_it_was_written(void) {
    for (int round = 0; round < ROUNDS; round++) {
        struct writer w = { 0 };
        auto_jv jv meaning = write_document(&w);
        auto_buf struct buf text = w.text;
        CHECK(reads_as(buf_span(&text), meaning), "%s", buf_str(&text));
    }
}

static bool keeps_layout(const struct writer *w, const char *edited) {
    for (int i = 0; i < w->comments; i++) {
        auto_mem char *comment = mem_format("note%d.", i);
        if (!strstr(edited, comment))
            return false;
    }
    for (const char *lf = edited; (lf = strchr(lf, '\n')); lf++)
        if ((lf[-1] == '\r') != (w->newline[0] == '\r'))
            return false;
    return true;
}

static void a_splice_changes_one_value_and_keeps_every_comment_and_line_end(void) {
    for (int round = 0; round < ROUNDS * 3; round++) {
        struct writer w = { 0 };
        auto_jv jv meaning = write_document(&w);
        auto_buf struct buf text = w.text;
        auto_buf struct buf edited = { 0 };
        auto_jv jv path = jv_array();
        for (size_t depth = 1 + random_below(3); depth > 0; depth--)
            json_push(&path, jv_string(RANDOM_OF(names)));
        auto_jv jv value = random_below(3) ? random_value(2) : jv_invalid();
        auto_jv jv old = address_get(meaning, path);
        if (jv_is_valid(value) || jv_is_valid(old))
            address_put(&meaning, path, jv_copy(value));
        CHECK(splice_yaml(buf_span(&text), path, value, &edited, &(struct error){ 0 }) == 0);
        CHECK(reads_as(buf_span(&edited), meaning) && keeps_layout(&w, buf_str(&edited)),
              "%s\n=====\n%s", buf_str(&text), buf_str(&edited));
    }
}

static void damaged_text_gives_a_value_or_an_error_with_its_line(void) {
    static const char *const damage[] = { "&a ", "*a", "? ", "!t ", "\t", "---\n", "{", "]",
                                          ": ",  "- ", "'",  "\"",  ">",  "<<: ",  "%", "," };
    for (int round = 0; round < ROUNDS * 3; round++) {
        struct writer w = { 0 };
        jv_free(write_document(&w));
        auto_buf struct buf whole = w.text;
        auto_buf struct buf text = { 0 };
        auto_buf struct buf edited = { 0 };
        size_t cut = random_below(whole.len);
        buf_add(&text, span_head(buf_span(&whole), cut));
        buf_puts(&text, RANDOM_OF(damage));
        buf_add(&text, span_skip(buf_span(&whole), cut + random_below(3)));
        struct error err = { 0 };
        auto_jv jv value = jv_invalid();
        if (yaml_read(buf_span(&text), "f", round % 2 ? key_tables : NULL, &value, &err) < 0)
            CHECK(err.kind == ERR_CONFIG && strtol(err.message + strlen("f:"), NULL, 10) > 0, "%s",
                  err.message);

        auto_jv jv model = jv_string("m");
        auto_jv jv after = jv_invalid();
        if (edit_bytes(buf_span(&text), "f", "model", model, &edited, &err) < 0)
            continue;
        CHECK(yaml_read(buf_span(&edited), "f", NULL, &after, &err) == 0 &&
                  span_is(span_of(json_str(after, "model")), "m"),
              "%s", buf_str(&edited));
    }
}

int main(void) {
    RUN(a_document_reads_as_it_was_written);
    RUN(a_splice_changes_one_value_and_keeps_every_comment_and_line_end);
    RUN(damaged_text_gives_a_value_or_an_error_with_its_line);
    return check_status();
}
