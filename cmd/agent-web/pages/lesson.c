#include "pages/panel.h"

#include <ctype.h>
#include <strings.h>

#include "base/mem.h"
#include "text/text.h"

/* A member with fields is a list of objects, or one object. A bare text in place of such an object
 * stands for its member marked as main. */
struct field {
    const char *name;
    const struct field *fields;
    bool single, main, keyword;
    const char *aliases[2]; /* other names that models give it */
};

#define FIELDS(...) ((const struct field[]){ __VA_ARGS__, { 0 } })
#define KEYWORD(name)                                                                              \
    { name, .keyword = true }
#define MAIN(name)                                                                                 \
    { name, .main = true }

static const struct field *const schema = FIELDS(
    { "id" }, { "title" }, { "subtitle" }, { "summary" }, { "stage" },
    { "objectives", FIELDS(MAIN("text")) },
    { "concepts", FIELDS(MAIN("term"), { "definition" }, { "note" }) },
    { "structure",
      FIELDS({ "nodes", FIELDS(MAIN("id"), { "label" }, KEYWORD("kind"), { "detail" }) },
             { "edges", FIELDS({ "from" }, { "to" }, { "label" }) }),
      .single = true },
    { "examples", FIELDS({ "title" }, KEYWORD("type"), MAIN("body")) },
    { "questions", FIELDS({ "id" }, KEYWORD("type"),
                          { "prompt", .main = true, .aliases = { "question", "text" } }, { "hint" },
                          { "options",
                            FIELDS({ "id", .main = true, .aliases = { "value" } },
                                   { "label", .aliases = { "text" } }),
                            .aliases = { "choices" } }) },
    { "next", FIELDS({ "id" }, MAIN("label"), { "description" }) });

static bool is_absent(jv value) {
    return !jv_is_valid(value) || json_is(value, JV_KIND_NULL);
}

/* In any letter case. The caller owns the result. */
static jv member(jv object, const struct field *f) {
    const char *names[] = { f->name, f->aliases[0], f->aliases[1] };
    for (size_t i = 0; i < COUNT_OF(names) && names[i]; i++)
        for (struct json_walk w = json_walk(object); json_next(&w);)
            if (!strcasecmp(w.key, names[i]))
                return jv_copy(w.value);
    return jv_invalid();
}

/* Lines may come as a list, and anything else is shown as its JSON. */
static void add_text(struct buf *out, jv value) {
    if (json_is(value, JV_KIND_ARRAY)) {
        for (size_t i = 0; i < json_length(value); i++) {
            auto_jv jv line = json_at(value, i);
            buf_puts(out, i ? "\n" : "");
            add_text(out, line);
        }
    } else if (!is_absent(value)) {
        auto_jv jv text = json_text(value);
        buf_add(out, json_span(text));
    }
}

static jv shape_text(jv value, bool keyword) {
    auto_buf struct buf text = { 0 };
    add_text(&text, value);
    for (size_t i = 0; keyword && i < text.len; i++)
        text.data[i] = (char)tolower((unsigned char)text.data[i]);
    struct span trimmed = span_trim(buf_span(&text));
    return trimmed.len ? json_of_text(keyword ? trimmed : buf_span(&text)) : jv_invalid();
}

static jv shape_object(jv value, const struct field *fields);

static jv shape_list(jv value, const struct field *fields) {
    jv list = jv_array();
    bool several = json_is(value, JV_KIND_ARRAY);
    for (size_t i = 0; i < (several ? json_length(value) : 1); i++) {
        auto_jv jv item = several ? json_at(value, i) : jv_copy(value);
        if (!is_absent(item))
            json_push(&list, shape_object(item, fields));
    }
    return list;
}

static jv shape_object(jv value, const struct field *fields) {
    jv object = jv_object();
    for (const struct field *f = fields; f->name; f++) {
        bool bare = f->main && !json_is(value, JV_KIND_OBJECT);
        auto_jv jv given = bare ? jv_copy(value) : member(value, f);
        json_set(&object, f->name,
                 !f->fields ? shape_text(given, f->keyword)
                            : (f->single ? shape_object : shape_list)(given, f->fields));
    }
    return object;
}

/* An item is known by its id or, failing that, its label. Questions are numbered q1, q2 and so on.
 */
static int check_ids(jv items, const char *path, bool numbered, struct error *err) {
    auto_jv jv seen = jv_object();
    for (size_t i = 0; i < json_length(items); i++) {
        auto_jv jv item = json_at(items, i);
        auto_mem char *number = mem_format("q%zu", i + 1);
        const char *id = json_str(item, "id");
        id = id ? id : numbered ? number : json_str(item, "label");
        if (!id)
            return fail(err, ERR_INPUT, "%s[%zu] has no 'label'; give it one", path, i);
        if (json_true(seen, id))
            return fail(err, ERR_INPUT, "%s[%zu] repeats the id '%s'; give each its own", path, i,
                        id);
        json_set(&seen, id, jv_true());
    }
    return 0;
}

/* What would be drawn as a blank box, or give an answer that fits two questions, is refused. */
static int check_lesson(jv lesson, struct error *err) {
    auto_jv jv questions = json_get(lesson, "questions"), structure = json_get(lesson, "structure");
    auto_jv jv nodes = json_get(structure, "nodes");
    for (const struct field *f = schema; f->name; f++) {
        auto_jv jv items = json_get(lesson, f->name);
        for (size_t i = 0; f->fields && !f->single && i < json_length(items); i++) {
            auto_jv jv item = json_at(items, i), options = json_get(item, "options");
            auto_mem char *path = mem_format("%s[%zu].options", f->name, i);
            const struct field *wanted = f->fields;
            while (!wanted->main)
                wanted++;
            if (jv_is_valid(options) ? !json_str(item, wanted->name) : json_length(item) == 0)
                return fail(err, ERR_INPUT, "%s[%zu] has no '%s'; give it one", f->name, i,
                            wanted->name);
            if (check_ids(options, path, false, err) < 0)
                return -1;
        }
    }
    return check_ids(questions, "questions", true, err) < 0
               ? -1
               : check_ids(nodes, "structure.nodes", false, err);
}

int lesson_parse(struct span bytes, jv *out, struct error *err) {
    auto_buf struct buf text = { 0 };
    auto_jv jv given = jv_invalid();
    if (saved_decode(bytes, &text, err) < 0)
        return -1;
    if (json_parse(buf_span(&text), &given, err) < 0) {
        /* libjq says on which line. */
        auto_jv jv again = jv_parse_sized(buf_str(&text), (int)text.len);
        auto_jv jv why = jv_is_valid(again) ? jv_null() : jv_invalid_get_msg(jv_copy(again));
        struct span words = json_span(why);
        const char *quoted = words.ptr ? strstr(words.ptr, " (while parsing") : NULL;
        if (quoted && err->kind == ERR_INPUT)
            return fail(err, ERR_INPUT, "not JSON: %.*s",
                        SPAN_ARG(span_between(words.ptr, quoted)));
        return -1;
    }
    if (json_number(given, "schema_version", 1) > 1)
        return fail(err, ERR_INPUT, "its schema_version is newer than 1; update agent-web");
    auto_jv jv lesson = shape_object(given, schema);
    if (!json_str(lesson, "title"))
        return fail(err, ERR_INPUT,
                    "a lesson must be a JSON object with a 'title' that is not blank");
    if (check_lesson(lesson, err) < 0)
        return -1;
    if (!json_str(lesson, "stage"))
        json_set(&lesson, "stage", jv_string("Concept"));
    *out = take_jv(&lesson);
    return 0;
}
