#include "text/apply_patch.h"

#include "base/mem.h"
#include "text/text.h"

#define ADD "*** Add File:"
#define DELETE "*** Delete File:"
#define UPDATE "*** Update File:"
#define MOVE "*** Move to:"

static struct span peek(struct span rest) {
    struct span line = { rest.ptr, 0 };
    span_split(&rest, '\n', &line);
    return span_head(line, line.len - span_ends(line, "\r"));
}

static void skip_line(struct span *rest) {
    span_split(rest, '\n', &(struct span){ 0 });
}

static void skip_blank_lines(struct span *rest) {
    while (rest->len && span_trim(peek(*rest)).len == 0)
        skip_line(rest);
}

/* Takes the next line if it starts with marker, and sets *after to the rest of it. */
static bool take(struct span *rest, const char *marker, struct span *after) {
    struct span line = peek(*rest);
    if (!span_starts(line, marker))
        return false;
    if (after)
        *after = span_trim(span_skip(line, strlen(marker)));
    skip_line(rest);
    return true;
}

/* Empty lines count between the others, where they stand for a line without its sign. */
static struct span take_lines(struct span *rest, const char *signs) {
    struct span lines = { rest->ptr, 0 };
    for (struct span line;
         rest->len && (!(line = peek(*rest)).len || (*line.ptr && strchr(signs, *line.ptr)));) {
        skip_line(rest);
        if (line.len)
            lines = span_between(lines.ptr, rest->ptr);
    }
    return lines;
}

static int malformed(struct span rest, const char *wanted, struct error *err) {
    if (rest.len == 0)
        return fail(err, ERR_INPUT, "the patch stops short; it needs %s", wanted);
    return fail(err, ERR_INPUT, "the patch has '%.*s' where it needs %s",
                SPAN_ARG(utf8_head(peek(rest), 100)), wanted);
}

static int take_chunk(struct apply_patch *p, bool first, struct error *err) {
    p->anchors = (struct span){ p->rest.ptr, 0 };
    while (take(&p->rest, "@@", NULL))
        p->anchors = span_between(p->anchors.ptr, p->rest.ptr);
    p->lines = take_lines(&p->rest, " -+");
    if (p->lines.len == 0)
        return malformed(p->rest, "a line that starts with a space, - or +", err);
    p->at_end = take(&p->rest, "*** End of File", NULL);
    p->step = PATCH_CHUNK;
    p->first = first;
    return 1;
}

static int take_move(struct apply_patch *p) {
    p->step = PATCH_MOVE;
    p->lines = span_of("");
    return 1;
}

static bool is_name(struct span path) {
    return path.len && !memchr(path.ptr, '\0', path.len);
}

int apply_patch_next(struct apply_patch *p, struct error *err) {
    p->rest = p->step == PATCH_NONE ? span_trim(utf8_without_bom(p->rest)) : p->rest;
    if (p->step == PATCH_NONE && !take(&p->rest, APPLY_PATCH_BEGIN, NULL))
        return malformed(p->rest, "'" APPLY_PATCH_BEGIN "'", err);
    skip_blank_lines(&p->rest);
    if (p->step == PATCH_CHUNK && p->rest.len && !span_starts(p->rest, "***"))
        return take_chunk(p, false, err);
    if (p->step == PATCH_CHUNK && p->destination.ptr)
        return take_move(p);
    if (p->step != PATCH_NONE && span_is(p->rest, APPLY_PATCH_END))
        return 0;

    struct span header = p->rest;
    p->destination = (struct span){ 0 };
    p->step = take(&p->rest, ADD, &p->path)      ? PATCH_ADD
              : take(&p->rest, DELETE, &p->path) ? PATCH_DELETE
              : take(&p->rest, UPDATE, &p->path) ? PATCH_CHUNK
                                                 : PATCH_NONE;
    bool moves = p->step == PATCH_CHUNK && take(&p->rest, MOVE, &p->destination);
    if (p->step == PATCH_NONE || !is_name(p->path) || (moves && !is_name(p->destination)))
        return malformed(header,
                         "'" ADD " PATH' and + lines, '" UPDATE " PATH', '" DELETE
                         " PATH' or, last of all, '" APPLY_PATCH_END "'",
                         err);
    if (p->step != PATCH_CHUNK) {
        p->lines = take_lines(&p->rest, p->step == PATCH_ADD ? "+" : "");
        return 1;
    }
    skip_blank_lines(&p->rest);
    return moves && span_starts(p->rest, "***") ? take_move(p) : take_chunk(p, true, err);
}

char apply_patch_line(struct span *lines, struct span *text) {
    if (lines->len == 0)
        return 0;
    struct span line = peek(*lines);
    skip_line(lines);
    *text = span_skip(line, 1);
    return *(line.len ? line.ptr : " ");
}

void apply_patch_side(const struct apply_patch *p, const char *signs, struct buf *out) {
    struct span lines = p->lines, text;
    for (char sign; (sign = apply_patch_line(&lines, &text));)
        if (strchr(signs, sign)) {
            buf_add(out, text);
            buf_putc(out, '\n');
        }
}

void apply_patch_within(struct span patch, struct span folder, struct buf *out) {
    static const char *const markers[] = { ADD, DELETE, UPDATE, MOVE };
    while (patch.len) {
        struct span line = patch, path = { 0 };
        size_t i = 0;
        while (i < COUNT_OF(markers) && !take(&patch, markers[i], &path))
            i++;
        if (i == COUNT_OF(markers))
            skip_line(&patch);
        if (folder.len && path.len && !span_starts(path, "/") && !span_starts(path, "~/"))
            buf_printf(out, "%s %.*s/%.*s\n", markers[i], SPAN_ARG(folder), SPAN_ARG(path));
        else
            buf_add(out, span_head(line, line.len - patch.len));
    }
}
