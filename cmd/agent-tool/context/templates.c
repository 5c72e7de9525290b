#include "context/templates.h"

#include <ctype.h>
#include <strings.h>

#include "base/mem.h"
#include "context/source.h"
#include "io/file.h"
#include "io/paths.h"
#include "text/text.h"

enum { SUMMARY_BYTES = 80 };

static int load_file(struct context *c, const char *path, const char *name, enum origin origin,
                     struct error *err) {
    auto_buf struct buf text = { 0 };
    auto_jv jv fields = jv_invalid(), earlier = json_get(c->templates, name);
    struct span body, first = span_of("");
    if (jv_is_valid(earlier))
        return fail(err, ERR_CONFIG, "%s: there is a /%s already", path, name);
    if (source_text(c, path, origin, &text, err) < 0 ||
        front_parse(buf_span(&text), path, &fields, &body, err) < 0)
        return -1;
    auto_mem char *description = front_text(fields, "description");
    auto_mem char *hint = front_text(fields, "argument-hint");
    span_split(&(struct span){ body.ptr, body.len }, '\n', &first);
    jv template = jv_object();
    json_set(&template, "description",
             json_of_text(description ? span_of(description) : utf8_head(first, SUMMARY_BYTES)));
    json_set(&template, "hint", hint ? jv_string(hint) : jv_invalid());
    json_set(&template, "body", json_of_text(body));
    json_set(&c->templates, name, template);
    return 0;
}

static void load_folder(struct context *c, const char *path, enum origin origin) {
    struct error err = { 0 };
    auto_folder struct folder folder = { 0 };
    if (folder_read(path, false, &folder, &err) < 0 && err.kind != ERR_NOT_FOUND)
        source_warn(c, "%s", err.message);
    for (size_t i = 0; i < folder.count; i++) {
        const char *entry = folder.entries[i].name, *dot = strrchr(entry, '.');
        if (folder.entries[i].is_folder || !dot || strcasecmp(dot, ".md") != 0)
            continue;
        auto_mem char *file = mem_format("%s/%s", path, entry);
        auto_mem char *name = span_dup(span_between(entry, dot));
        for (char *space = name; (space = strchr(space, ' '));)
            *space = '-';
        if (load_file(c, file, name, origin, &err) < 0)
            source_warn(c, "%s; the template is left out", err.message);
    }
}

void templates_load(struct context *c) {
    auto_mem char *users = paths_in(PLACE_CONFIG, "prompts");
    auto_mem char *projects = source_if_trusted(c, ".agent/prompts");
    load_folder(c, users, ORIGIN_USER);
    if (projects)
        load_folder(c, projects, ORIGIN_PROJECT);
}

/* A quote groups only from the start of a word, so that "don't" needs no care. */
static struct span nth_word(struct span rest, size_t number) {
    struct span word = { 0 };
    for (; number > 0; number--) {
        rest = span_trim(rest);
        if (rest.len == 0)
            return rest;
        bool opens = rest.ptr[0] == '"' || rest.ptr[0] == '\'';
        const char *close = opens ? memchr(rest.ptr + 1, rest.ptr[0], rest.len - 1) : NULL;
        size_t len = 0;
        while (len < rest.len && !isspace((unsigned char)rest.ptr[len]))
            len++;
        word = close ? span_between(rest.ptr + 1, close) : span_head(rest, len);
        rest = span_skip(rest, close ? word.len + 2 : len);
    }
    return word;
}

void templates_fill(struct span body, struct span arguments, struct buf *out) {
    bool placed = false;
    for (size_t size; body.len; body = span_skip(body, size)) {
        size_t number = 0;
        for (size = 1; body.ptr[0] == '$' && size < body.len && size < 10 &&
                       isdigit((unsigned char)body.ptr[size]);
             size++)
            number = number * 10 + (size_t)(body.ptr[size] - '0');
        /* From ten on it is more likely a price. */
        if (number >= 1 && number <= 9 && size == 2) {
            buf_add(out, nth_word(arguments, number));
            placed = true;
        } else if (span_starts(body, "$@") || span_starts(body, "$ARGUMENTS")) {
            size = body.ptr[1] == '@' ? strlen("$@") : strlen("$ARGUMENTS");
            buf_add(out, arguments);
            placed = true;
        } else {
            buf_add(out, span_head(body, size));
        }
    }
    if (!placed && arguments.len)
        buf_printf(out, "\n\n%.*s", SPAN_ARG(arguments));
}
