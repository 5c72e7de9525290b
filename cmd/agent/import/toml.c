#include "import/toml.h"

#include <ctype.h>

#include "base/mem.h"
#include "text/text.h"

enum { MOST_DEPTH = 32 };

struct toml_parser {
    struct span rest;
    const char *fault;
};

static jv refuse(struct toml_parser *p, const char *fault) {
    p->fault = p->fault ? p->fault : fault;
    return jv_invalid();
}

static bool take(struct toml_parser *p, const char *mark) {
    bool found = span_starts(p->rest, mark);
    p->rest = span_skip(p->rest, found ? strlen(mark) : 0);
    return found;
}

/* Blanks and comments; with lines, line ends too. */
static void skip(struct toml_parser *p, bool lines) {
    for (bool in_comment = false; p->rest.len; p->rest = span_skip(p->rest, 1)) {
        char c = p->rest.ptr[0];
        in_comment = c != '\n' && (in_comment || c == '#');
        if (!in_comment && c != ' ' && c != '\t' && !(lines && c == '\n'))
            return;
    }
}

static struct span take_run(struct toml_parser *p, const char *marks) {
    size_t len = 0;
    while (len < p->rest.len && p->rest.ptr[len] &&
           (isalnum((unsigned char)p->rest.ptr[len]) || strchr(marks, p->rest.ptr[len])))
        len++;
    struct span run = span_head(p->rest, len);
    p->rest = span_skip(p->rest, len);
    return run;
}

/* What follows a backslash. */
static bool read_escape(struct toml_parser *p, bool is_long, struct buf *out) {
    static const char letters[] = "btnfre\"\\", meanings[] = "\b\t\n\f\r\033\"\\";
    const char *letter = p->rest.len && p->rest.ptr[0] ? strchr(letters, p->rest.ptr[0]) : NULL;
    if (letter) {
        buf_putc(out, meanings[letter - letters]);
        p->rest = span_skip(p->rest, 1);
        return true;
    }
    size_t digits = take(p, "u") ? 4 : take(p, "U") ? 8 : 0;
    if (digits) {
        auto_mem char *hex = span_dup(span_head(p->rest, digits));
        unsigned long code = strtoul(hex, NULL, 16);
        if (strspn(hex, "0123456789abcdefABCDEF") != digits || code > 0x10ffff)
            return false;
        utf8_encode(out, (uint32_t)code);
        p->rest = span_skip(p->rest, digits);
        return true;
    }
    size_t before = p->rest.len;
    while (is_long && (take(p, " ") || take(p, "\t") || take(p, "\n")))
        ;
    return p->rest.len < before;
}

static jv read_string(struct toml_parser *p) {
    bool is_literal = span_starts(p->rest, "'");
    const char *three = is_literal ? "'''" : "\"\"\"";
    bool is_long = span_starts(p->rest, three);
    const char *quote = is_long ? three : three + 2;
    auto_buf struct buf text = { 0 };
    take(p, quote);
    if (is_long)
        take(p, "\n");
    /* Of four or five quotes in a row, the last three close. */
    while (!span_starts(p->rest, quote) || (is_long && span_starts(span_skip(p->rest, 1), quote))) {
        if (!p->rest.len || (!is_long && p->rest.ptr[0] == '\n'))
            return refuse(p, "a string has no closing quote");
        if (!is_literal && take(p, "\\")) {
            if (!read_escape(p, is_long, &text))
                return refuse(p, "a backslash starts no escape; double it");
            continue;
        }
        buf_putc(&text, p->rest.ptr[0]);
        p->rest = span_skip(p->rest, 1);
    }
    take(p, quote);
    return json_of_text(buf_span(&text));
}

static bool at_string(const struct toml_parser *p) {
    return span_starts(p->rest, "\"") || span_starts(p->rest, "'");
}

/* Adds a dotted key's parts to path, which it takes. */
static jv read_key(struct toml_parser *p, jv path) {
    auto_jv jv parts = path;
    do {
        skip(p, false);
        struct span bare = take_run(p, "_-");
        jv part = bare.len ? json_of_text(bare) : at_string(p) ? read_string(p) : jv_invalid();
        if (!jv_is_valid(part))
            return refuse(p, "a key is missing");
        json_push(&parts, part);
        skip(p, false);
    } while (json_length(parts) <= MOST_DEPTH && take(p, "."));
    return take_jv(&parts);
}

enum placing { SET_VALUE, OPEN_TABLE, ADD_TABLE };

/* A list of tables on the way stands for its last. Each level is taken out of its parent while it
 * changes, so that nothing is copied. Borrows value. */
static void place(struct toml_parser *p, jv *table, jv path, size_t level, jv value,
                  enum placing how) {
    const char *key = json_str_at(path, level);
    jv child = json_get(*table, key);
    bool is_last = level + 1 == json_length(path), is_list = json_is(child, JV_KIND_ARRAY);
    json_set(table, key, jv_null());
    if (is_last && how == ADD_TABLE && (is_list || !jv_is_valid(child))) {
        json_push(&child, jv_object());
    } else if (!jv_is_valid(child) && is_last) {
        child = jv_copy(value);
    } else if (is_last) {
        if (how != OPEN_TABLE || !json_is(child, JV_KIND_OBJECT))
            refuse(p, "a key is set twice");
    } else if (is_list && json_length(child)) {
        int last = (int)json_length(child) - 1;
        jv element = json_at(child, (size_t)last);
        child = jv_array_set(child, last, jv_null());
        place(p, &element, path, level + 1, value, how);
        child = jv_array_set(child, last, element);
    } else if (jv_is_valid(child) && !json_is(child, JV_KIND_OBJECT)) {
        refuse(p, "a key is set twice");
    } else {
        place(p, &child, path, level + 1, value, how);
    }
    json_set(table, key, child);
}

static jv read_value(struct toml_parser *p, int depth);

static void read_pair(struct toml_parser *p, jv *table, jv prefix, int depth) {
    auto_jv jv path = read_key(p, jv_copy(prefix));
    auto_jv jv value = !p->fault && take(p, "=") ? read_value(p, depth + (int)json_length(path))
                                                 : refuse(p, "a key has no '='");
    if (!p->fault)
        place(p, table, path, 0, value, SET_VALUE);
}

/* An array or an inline table, up to close. */
static jv read_members(struct toml_parser *p, const char *close, int depth) {
    auto_jv jv members = *close == ']' ? jv_array() : jv_object(), no_prefix = jv_array();
    for (skip(p, true); !p->fault && !take(p, close); skip(p, true)) {
        if (*close == '}') {
            read_pair(p, &members, no_prefix, depth);
        } else {
            jv element = read_value(p, depth + 1);
            json_push(&members, jv_is_valid(element) ? element : jv_null());
        }
        skip(p, true);
        if (!p->fault && !take(p, ",") && !span_starts(p->rest, close))
            refuse(p, "a comma or a closing bracket is missing");
    }
    return take_jv(&members);
}

static jv read_word(struct toml_parser *p) {
    struct span word = take_run(p, "_-+.:");
    if (span_is(word, "true") || span_is(word, "false"))
        return jv_bool(span_is(word, "true"));
    if (word.len == strlen("2000-01-01") && word.ptr[4] == '-' && p->rest.len > 1 &&
        isdigit((unsigned char)p->rest.ptr[1]) && take(p, " "))
        word.len += 1 + take_run(p, "-+.:").len;
    auto_buf struct buf digits = { 0 };
    for (size_t i = 0; i < word.len; i++)
        buf_add(&digits, (struct span){ word.ptr + i, word.ptr[i] != '_' });
    const char *text = buf_str(&digits);
    int base = span_starts(word, "0o") ? 8 : span_starts(word, "0b") ? 2 : 0;
    char *end;
    double number = base ? (double)strtoull(text + 2, &end, base) : strtod(text, &end);
    if (*text && !*end)
        return jv_number(number);
    return isdigit((unsigned char)*text) && strpbrk(text, "-:")
               ? json_of_text(word)
               : refuse(p, "a value is missing, or is text without quotes");
}

static jv read_value(struct toml_parser *p, int depth) {
    skip(p, false);
    if (depth > MOST_DEPTH)
        return refuse(p, "it is nested more than 32 deep");
    if (at_string(p))
        return read_string(p);
    return take(p, "[")   ? read_members(p, "]", depth)
           : take(p, "{") ? read_members(p, "}", depth)
                          : read_word(p);
}

/* Returns the table's path. */
static jv read_header(struct toml_parser *p, jv *root) {
    bool is_list = take(p, "[");
    auto_jv jv path = read_key(p, jv_array()), empty = jv_object();
    if (p->fault || !take(p, is_list ? "]]" : "]"))
        return refuse(p, "a table's name has no closing bracket");
    place(p, root, path, 0, empty, is_list ? ADD_TABLE : OPEN_TABLE);
    return take_jv(&path);
}

int toml_parse(struct span text, jv *out, struct error *err) {
    struct toml_parser p = { text };
    auto_jv jv root = jv_object(), table = jv_array();
    for (skip(&p, true); p.rest.len; skip(&p, true)) {
        if (take(&p, "[")) {
            jv_free(table);
            table = read_header(&p, &root);
        } else {
            read_pair(&p, &root, table, 0);
        }
        skip(&p, false);
        if (p.rest.len && p.rest.ptr[0] != '\n')
            refuse(&p, "more follows the value");
        if (!p.fault)
            continue;
        size_t line = 1;
        for (size_t i = 0; i < text.len - p.rest.len; i++)
            line += text.ptr[i] == '\n';
        return fail(err, ERR_CONFIG, "line %zu: %s", line, p.fault);
    }
    *out = take_jv(&root);
    return 0;
}
