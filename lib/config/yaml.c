#include "config/yaml.h"

#include "base/limits.h"
#include "config/libyaml.h"

struct yaml_reader {
    yaml_document_t document;
    const char *file;
    size_t budget; /* bytes left, counting an alias each time that it is used */
    int depth;
    bool in_project;
};

static int read_node(struct yaml_reader *r, yaml_node_t *node, const struct key *key,
                     const char *name, jv *out, struct error *err);

static int fail_at(const struct yaml_reader *r, const yaml_node_t *node, const char *name,
                   struct error *err) {
    return fail(err, ERR_CONFIG, "%s:%zu: %s%s%s", r->file, node->start_mark.line + 1, name,
                *name ? ": " : "", err->message);
}

static const char *scalar(const yaml_node_t *node) {
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static bool is_null(const yaml_node_t *node) {
    const char *text = scalar(node);
    return text && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (!*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0);
}

/* With no table to say, a bare true, false or number is what it looks like. */
static jv guess_scalar(const yaml_node_t *node) {
    const char *text = scalar(node);
    if (node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE) {
        if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0)
            return jv_bool(strcasecmp(text, "true") == 0);
        jv number;
        if (strchr("-0123456789", text[0]) &&
            json_parse(span_of(text), &number, &(struct error){ 0 }) == 0)
            return number;
    }
    return jv_string(text);
}

/* Pairs are rows of tables or, if that is NULL, each an element. */
static int read_pairs(struct yaml_reader *r, yaml_node_t *node, const struct key *const tables[],
                      const struct key *element, jv *out, struct error *err) {
    auto_jv jv object = jv_object();
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        yaml_node_t *label = yaml_document_get_node(&r->document, pair->key);
        yaml_node_t *content = yaml_document_get_node(&r->document, pair->value);
        const char *name = scalar(label);
        const struct key *key = !name    ? fail_null(err, ERR_CONFIG, "a key must be a plain word")
                                : tables ? key_lookup(tables, name, err)
                                         : element;
        if (!key)
            return fail_at(r, label, "", err);
        name = tables ? key->name : name;
        if (r->in_project && (key->user_only || (r->depth == 0 && key->scope != KEY_PROJECT))) {
            error_set(err, ERR_CONFIG, "a project cannot set this; move it to your own config");
            return fail_at(r, label, name, err);
        }
        r->budget -= r->budget < strlen(name) + 1 ? r->budget : strlen(name) + 1;
        auto_jv jv value = json_get(object, name);
        if (jv_is_valid(value)) {
            error_set(err, ERR_CONFIG, "it is set twice; keep one, or join the two");
            return fail_at(r, label, name, err);
        }
        if (!is_null(content) && read_node(r, content, key, name, &value, err) < 0)
            return -1;
        if (is_null(content) && key->may_be_bare)
            value = jv_object();
        json_set(&object, name, take_jv(&value));
    }
    for (const struct key *key = tables ? tables[0] : NULL; key && key->name; key++) {
        if (key->required && !jv_object_has(jv_copy(object), jv_string(key->name))) {
            error_set(err, ERR_CONFIG, "this entry needs a '%s'", key->name);
            return fail_at(r, node, "", err);
        }
    }
    *out = take_jv(&object);
    return 0;
}

static int read_items(struct yaml_reader *r, yaml_node_t *node, const struct key *element,
                      const char *name, jv *out, struct error *err) {
    auto_jv jv list = jv_array();
    bool lone = node->type != YAML_SEQUENCE_NODE;
    ptrdiff_t count = lone ? 1 : node->data.sequence.items.top - node->data.sequence.items.start;
    for (ptrdiff_t i = 0; i < count; i++) {
        yaml_node_t *item =
            lone ? node : yaml_document_get_node(&r->document, node->data.sequence.items.start[i]);
        jv value;
        if (read_node(r, item, element, name, &value, err) < 0)
            return -1;
        json_push(&list, value);
    }
    *out = take_jv(&list);
    return 0;
}

static int read_container(struct yaml_reader *r, yaml_node_t *node, const struct key *key,
                          const char *name, jv *out, struct error *err) {
    bool pairs = node->type == YAML_MAPPING_NODE;
    const struct key *element = key->type == KEY_ANY ? key : key->members;
    if (key->type == KEY_LIST || (key->type == KEY_ANY && !pairs))
        return read_items(r, node, element, name, out, err);
    if (pairs && key->type == KEY_GROUP)
        return read_pairs(r, node, (const struct key *[]){ key->members, NULL }, NULL, out, err);
    if (pairs && element)
        return read_pairs(r, node, NULL, element, out, err);
    error_set(err, ERR_CONFIG, "%s",
              element ? "this is a list; write 'name: value' pairs here"
                      : "write a single value here, in quotes if it starts with '[' or '{'");
    return fail_at(r, node, name, err);
}

/* As in "path: .env, keys/a", which YAML takes for one path that nothing would match. */
static bool lacks_brackets(const yaml_node_t *node, const struct key *key) {
    return key->type == KEY_LIST && !key->commas &&
           (key->members == key_string || key->members == key_path) &&
           node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && strchr(scalar(node), ',') &&
           !strchr(scalar(node), '{');
}

static int read_node(struct yaml_reader *r, yaml_node_t *node, const struct key *key,
                     const char *name, jv *out, struct error *err) {
    size_t cost = 1 + (scalar(node) ? node->data.scalar.length : 0);
    if (cost > r->budget || r->depth >= LIMIT_NESTING) {
        error_set(err, ERR_CONFIG,
                  "with its aliases expanded, the file is past the limit of %zu MiB or %d levels",
                  LIMIT_TEXT_FILE / MIB, LIMIT_NESTING);
        return fail_at(r, node, name, err);
    }
    r->budget -= cost;
    if (scalar(node) && key->type == KEY_ANY) {
        *out = guess_scalar(node);
        return 0;
    }
    if (scalar(node) && lacks_brackets(node, key)) {
        error_set(err, ERR_CONFIG, "write a list as [a, b], or one element with a comma in quotes");
        return fail_at(r, node, name, err);
    }
    if (scalar(node))
        return key_parse(key, scalar(node), out, err) < 0 ? fail_at(r, node, name, err) : 0;

    auto_jv jv value = jv_invalid();
    r->depth++;
    if (read_container(r, node, key, name, &value, err) < 0)
        return -1;
    r->depth--;
    if (key->check && key->check(value, err) < 0)
        return fail_at(r, node, name, err);
    *out = take_jv(&value);
    return 0;
}

/* What pasted text brings along, which cannot be seen or which libyaml's words do not name. */
static const char *paste_fault(struct span line) {
    struct span indent = span_between(line.ptr, span_trim(line).ptr);
    if (memchr(indent.ptr, '\t', indent.len))
        return "it is indented with a tab; use spaces";
    if (span_starts(line, "```"))
        return "this is a Markdown fence; remove it";
    if (memmem(line.ptr, line.len, ":\xc2\xa0", 3) || span_starts(span_trim(line), "\xc2\xa0"))
        return "it has a no-break space; type a plain one";
    return NULL;
}

static int fail_syntax(const yaml_parser_t *parser, const char *file, struct error *err) {
    struct span rest = span_between((const char *)parser->input.string.start,
                                    (const char *)parser->input.string.end),
                line;
    /* The parser may notice only on the line after. */
    for (size_t at = 0; at <= parser->problem_mark.line && span_split(&rest, '\n', &line); at++)
        if (at + 1 >= parser->problem_mark.line && paste_fault(line))
            return fail(err, ERR_CONFIG, "%s:%zu: not valid YAML: %s", file, at + 1,
                        paste_fault(line));
    return fail(err, ERR_CONFIG, "%s:%zu: not valid YAML: %s%s%s", file,
                parser->problem_mark.line + 1, parser->problem, parser->context ? " " : "",
                parser->context ? parser->context : "");
}

/* Before loading, which takes quadratic time on deep nesting and skips a second document. */
static int check_shape(struct span text, const char *file, struct error *err) {
    __attribute__((cleanup(drop_parser))) yaml_parser_t parser;
    start_parser(&parser, text);
    for (int depth = 0, documents = 0;;) {
        __attribute__((cleanup(drop_event))) yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event))
            return fail_syntax(&parser, file, err);
        if (event.type == YAML_STREAM_END_EVENT)
            return 0;
        bool opens =
            event.type == YAML_MAPPING_START_EVENT || event.type == YAML_SEQUENCE_START_EVENT;
        documents += event.type == YAML_DOCUMENT_START_EVENT;
        depth +=
            opens - (event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT);
        if (depth > LIMIT_NESTING)
            return fail(err, ERR_CONFIG, "%s:%zu: nested past the limit of %d levels", file,
                        event.start_mark.line + 1, LIMIT_NESTING);
        if (opens && documents > 1)
            return fail(err, ERR_CONFIG,
                        "%s:%zu: this is a second YAML document; remove the '---' above it", file,
                        event.start_mark.line + 1);
    }
}

static int read_text(struct yaml_reader r, struct span text, const struct key *const tables[],
                     jv *out, struct error *err) {
    if (check_shape(text, r.file, err) < 0)
        return -1;
    r.budget = LIMIT_TEXT_FILE;
    __attribute__((cleanup(drop_parser))) yaml_parser_t parser;
    start_parser(&parser, text);
    if (!yaml_parser_load(&parser, &r.document))
        return fail_syntax(&parser, r.file, err);
    yaml_node_t *root = yaml_document_get_root_node(&r.document);
    int result = 0;
    if (!root || is_null(root)) {
        *out = jv_object();
    } else if (root->type == YAML_MAPPING_NODE) {
        result = read_pairs(&r, root, tables, &(struct key){ .type = KEY_ANY }, out, err);
    } else {
        error_set(err, ERR_CONFIG, "write 'key: value' pairs, with a space after each colon");
        result = fail_at(&r, root, "", err);
    }
    yaml_document_delete(&r.document);
    return result;
}

int yaml_read(struct span text, const char *file, const struct key *const tables[], jv *out,
              struct error *err) {
    return read_text((struct yaml_reader){ .file = file }, text, tables, out, err);
}

int yaml_read_project(struct span text, const char *file, jv *out, struct error *err) {
    return read_text((struct yaml_reader){ .file = file, .in_project = true }, text, key_tables,
                     out, err);
}
