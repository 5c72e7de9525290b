#include "pages/patch.h"

#include <ctype.h>

#include "base/mem.h"

struct reader {
    struct patch *patch;
    struct patch_file *file; /* NULL between files */
    struct buf preface;
    bool from_git; /* the file began with git's header, and has had no hunk */
};

/* Undoes git's C quoting, or cuts off the time that diff -u adds. The caller owns the result. */
static char *read_path(struct span text) {
    struct buf path = { 0 };
    struct span name = { 0 };
    if (!span_starts(text, "\"")) {
        span_split(&text, '\t', &name);
        return span_dup(name);
    }
    for (size_t i = 1; i < text.len && text.ptr[i] != '"'; i++) {
        char c = text.ptr[i];
        if (c == '\\' && i + 3 < text.len && isdigit((unsigned char)text.ptr[i + 1])) {
            c = (char)((text.ptr[i + 1] & 3) << 6 | (text.ptr[i + 2] & 7) << 3 |
                       (text.ptr[i + 3] & 7));
            i += 3;
        } else if (c == '\\' && i + 1 < text.len) {
            c = text.ptr[++i];
            c = (char)(c == 't' ? '\t' : c == 'n' ? '\n' : c);
        }
        buf_putc(&path, c);
    }
    return buf_take(&path);
}

/* Git's prefixes are a/ and b/, or such as i/ and w/ under diff.mnemonicPrefix. */
static bool has_prefix(const char *path) {
    return path[0] && strchr("abciwo12", path[0]) && path[1] == '/';
}

/* Takes both. */
static char *choose_path(char *old, char *new) {
    bool deleted = !strcmp(new, "/dev/null"), created = !strcmp(old, "/dev/null");
    bool prefixed = deleted   ? span_starts(span_of(old), "a/")
                    : created ? span_starts(span_of(new), "b/")
                              : has_prefix(old) && has_prefix(new) && old[0] != new[0];
    char *path = mem_strdup((deleted ? old : new) + (prefixed ? 2 : 0));
    free(old);
    free(new);
    return path;
}

/* Takes path. */
static void begin_file(struct reader *r, char *path) {
    struct patch *p = r->patch;
    p->files = mem_grow(p->files, p->count, sizeof *p->files);
    r->file = &p->files[p->count++];
    *r->file = (struct patch_file){ r->preface, path };
    r->preface = (struct buf){ 0 };
}

/* Both names have the same length, unless a later line says that it is a rename. */
static void begin_git_file(struct reader *r, struct span names, bool merge) {
    size_t half = names.len / 2;
    begin_file(r, merge ? read_path(names)
                        : choose_path(read_path(span_head(names, half)),
                                      read_path(span_skip(names, half + 1))));
    r->from_git = true;
}

static void add_remark(struct patch_file *file, const char *words, const char *more) {
    buf_printf(&file->remarks, "%s%s%s", file->remarks.len ? ", " : "", words, more);
}

static bool read_git_header(struct reader *r, struct span line) {
    static const struct {
        const char *start, *remark;
        enum { NOTHING, DETAIL, PATH } rest;
    } headers[] = {
        { "new file mode", "new file" },
        { "deleted file mode", "deleted" },
        { "Binary files ", "binary" },
        { "GIT binary patch", "binary" },
        { "new mode ", "mode ", DETAIL },
        { "rename from ", "renamed from ", DETAIL },
        { "copy from ", "copied from ", DETAIL },
        { "rename to ", NULL, PATH },
        { "copy to ", NULL, PATH },
        { "old mode " },
        { "mode " },
        { "index " },
        { "similarity " },
        { "dissimilarity " },
        { "--- " },
        { "+++ " },
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        if (!span_starts(line, headers[i].start))
            continue;
        auto_mem char *rest = read_path(span_skip(line, strlen(headers[i].start)));
        if (headers[i].remark)
            add_remark(r->file, headers[i].remark, headers[i].rest == DETAIL ? rest : "");
        if (headers[i].rest == PATH) {
            free(r->file->path);
            r->file->path = take_mem(&rest);
        }
        return true;
    }
    return false;
}

static void add_line(struct patch_file *file, struct patch_line line) {
    file->lines = mem_grow(file->lines, file->count, sizeof *file->lines);
    file->lines[file->count++] = line;
    file->added += line.kind == PATCH_ADDED;
    file->removed += line.kind == PATCH_REMOVED;
}

static bool continue_file(struct reader *r, struct patch_line line) {
    if (line.kind == PATCH_OTHER)
        return r->from_git && read_git_header(r, line.whole);
    r->from_git = false;
    add_line(r->file, line);
    return true;
}

void patch_parse(struct span text, struct patch *out) {
    struct reader r = { out };
    for (struct patch_reader lines = { text }; patch_next(&lines);) {
        struct span line = lines.line.whole, next;
        if (r.file && continue_file(&r, lines.line))
            continue;
        lines.signs = 0; /* a hunk of no file is only text, and may hide a file's heading */
        r.file = NULL;
        r.from_git = false;
        if (span_starts(line, "diff --git "))
            begin_git_file(&r, span_skip(line, strlen("diff --git ")), false);
        else if (span_starts(line, "diff --cc "))
            begin_git_file(&r, span_skip(line, strlen("diff --cc ")), true);
        else if (span_starts(line, "--- ") && span_starts(lines.rest, "+++ ") &&
                 span_split(&lines.rest, '\n', &next))
            begin_file(&r,
                       choose_path(read_path(span_skip(line, 4)), read_path(span_skip(next, 4))));
        else if (!span_starts(line, "diff -"))
            buf_printf(&r.preface, "%.*s\n", SPAN_ARG(line));
    }
    if (out->count && r.preface.len)
        begin_file(&r, NULL);
    buf_free(&r.preface);
}

void patch_free(struct patch *p) {
    for (size_t i = 0; i < p->count; i++) {
        buf_free(&p->files[i].preface);
        buf_free(&p->files[i].remarks);
        free(p->files[i].path);
        free(p->files[i].lines);
    }
    free(p->files);
    *p = (struct patch){ 0 };
}
