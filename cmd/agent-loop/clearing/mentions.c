#include "clearing/mentions.h"

#include <ctype.h>

static const char *find(struct span text, struct span wanted) {
    return text.len && wanted.len ? memmem(text.ptr, text.len, wanted.ptr, wanted.len) : NULL;
}

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '-';
}

static bool has_word(struct span text, struct span word) {
    const char *at;
    for (struct span rest = text; (at = find(rest, word));) {
        rest = span_skip(rest, (size_t)(at - rest.ptr) + word.len);
        if ((at == text.ptr || !is_in_word(at[-1])) && (rest.len == 0 || !is_in_word(rest.ptr[0])))
            return true;
    }
    return false;
}

/* list has a space between words. */
static bool has_any(struct span text, const char *list) {
    for (struct span rest = span_of(list), word; span_split(&rest, ' ', &word);)
        if (has_word(text, word))
            return true;
    return false;
}

static struct span base_name(struct span path) {
    struct span last = path;
    while (span_split(&path, '/', &last)) {
    }
    return last;
}

/* The shell's word that follows an operator in *line, which moves past it; or missing. */
static struct span take_operand(struct span *line, const char *operator) {
    const char *at = find(*line, span_of(operator));
    if (!at)
        return (struct span){ 0 };
    struct span rest = span_skip(*line, (size_t)(at - line->ptr));
    rest = span_skip(rest, span_leading(rest, "<>|-"));
    rest = span_skip(rest, span_leading(rest, " \t'\"\\"));
    size_t len = 0;
    while (len < rest.len && !strchr(" \t\r\n'\";&|<>()", rest.ptr[len]))
        len++;
    *line = span_skip(rest, len);
    return span_head(rest, len);
}

bool mentions_change(struct span command, struct span path) {
    struct span name = base_name(path), target;
    if (!has_word(command, name))
        return false;
    for (struct span rest = command; (target = take_operand(&rest, ">")).ptr;)
        if (span_equal(base_name(target), name))
            return true;
    for (struct span rest = command, line; span_split(&rest, '\n', &line);)
        if (has_word(line, name) &&
            has_any(line, "tee mv cp rm truncate patch checkout restore fmt format black rustfmt "
                          "-i -pi -w --in-place --write --fix"))
            return true;
    return has_any(command, "write_text writeFile writeFileSync writelines apply_patch") ||
           find(command, span_of(".write("));
}

bool mentions_is_import(struct span line) {
    struct span rest = span_trim(line), first;
    return span_split(&rest, ' ', &first) &&
           (span_among(first, "import #include use using mod source require require_relative") ||
            (span_is(first, "from") && has_word(rest, span_of("import"))) ||
            find(line, span_of("require(")) || find(line, span_of("} from ")));
}

bool mentions_module(struct span imports, struct span path) {
    struct span name = base_name(path), rest = name, stem = name;
    span_split(&rest, '.', &stem);
    if (span_among(stem, "__init__ index mod") && name.len < path.len) /* it goes by its folder */
        stem = base_name(span_head(path, path.len - name.len - 1));
    return has_word(imports, stem);
}

bool mentions_next_document(struct span *command, struct span *path, struct span *body) {
    for (struct span line; span_split(command, '\n', &line);) {
        struct span rest = line, end = take_operand(&rest, "<<");
        if (end.len == 0)
            continue;
        *path = take_operand(&line, ">");
        *body = *command;
        while (span_split(command, '\n', &line))
            if (span_equal(span_trim(line), end)) {
                *body = span_between(body->ptr, line.ptr);
                break;
            }
        if (path->len)
            return true;
    }
    return false;
}
