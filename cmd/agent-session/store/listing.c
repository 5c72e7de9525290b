#include "store/listing.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/mem.h"
#include "store/catalog.h"
#include "text/text.h"
#include "transcript/transcript.h"

enum { PAGE = 4096, TITLE = 100 };

void listing_excerpt(struct buf *out, struct span text, size_t most) {
    size_t start = out->len, end = start;
    text = span_trim(text);
    plain_add(out, utf8_head(text, most));
    for (size_t i = start; i < out->len; i++) {
        if ((unsigned char)out->data[i] > ' ')
            out->data[end++] = out->data[i];
        else if (end > start && out->data[end - 1] != ' ')
            out->data[end++] = ' ';
    }
    buf_resize(out, end);
    if (text.len > most)
        buf_puts(out, "…");
}

/* The page may end within a string. This closes it, past any backslash. */
static struct span read_page(int fd, char page[static PAGE + 3]) {
    ssize_t got = read(fd, page, PAGE);
    if (got < PAGE)
        return (struct span){ page, got < 0 ? 0 : (size_t)got };
    page[PAGE] = ' ';
    page[PAGE + 1] = '"';
    page[PAGE + 2] = '}';
    return (struct span){ page, PAGE + 3 };
}

static char *title_in(struct span page) {
    struct buf title = { 0 };
    for (struct span line; title.len == 0 && span_split(&page, '\n', &line);) {
        auto_buf struct buf text = { 0 };
        if (record_is(record_trust(line), "user"))
            transcript_words(&text, record_trust(line));
        listing_excerpt(&title, buf_span(&text), TITLE);
    }
    return buf_take(&title);
}

static void add(void *context, const struct catalog_file *file) {
    struct listing *l = context;
    if (l->prefix && !span_starts(span_of(file->id.text), l->prefix))
        return;
    auto_fd int fd = openat(file->folder_fd, file->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat st;
    if (fd < 0 || fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
        return;
    char bytes[PAGE + 3];
    struct span page = read_page(fd, bytes);
    struct listed s = {
        .head.id = file->id,
        .path = mem_format("%s/%s", file->folder, file->name),
        .title = title_in(page),
        .updated_ns = (int64_t)st.st_mtim.tv_sec * 1000000000 + st.st_mtim.tv_nsec,
    };
    struct error ignored;
    head_read(&s.head, page, &ignored); /* a file that cannot be loaded is still listed */
    auto_fd int note =
        file->names < 0 ? -1 : openat(file->names, file->id.text, O_RDONLY | O_CLOEXEC);
    if (note >= 0) {
        free(s.head.name);
        s.head.name = raw_dup(raw_get(read_page(note, bytes), "name"));
    }
    l->sessions = mem_grow(l->sessions, l->count, sizeof *l->sessions);
    l->sessions[l->count++] = s;
}

static int newest_first(const void *left, const void *right) {
    const struct listed *a = left, *b = right;
    if (a->updated_ns != b->updated_ns)
        return a->updated_ns < b->updated_ns ? 1 : -1;
    return strcmp(b->head.id.text, a->head.id.text);
}

void listing_read(struct listing *l, const char *workspace) {
    (workspace ? catalog_each_in_tree : catalog_each)(workspace, add, l);
    if (l->count)
        qsort(l->sessions, l->count, sizeof *l->sessions, newest_first);
}

void listed_emit(struct buf *out, const struct listed *s) {
    emit_str(out, "id", s->head.id.text);
    emit_str(out, "cwd", s->head.cwd);
    emit_str(out, "time", s->head.time);
    emit_str(out, "updated", clock_stamp(s->updated_ns / 1000000).text);
    emit_str(out, "title", s->title);
    emit_str(out, "name", s->head.name);
    emit_str(out, "parent_id", s->head.parent_id);
    emit_str(out, "path", s->path);
}

void listing_free(struct listing *l) {
    for (size_t i = 0; i < l->count; i++) {
        head_free(&l->sessions[i].head);
        free(l->sessions[i].path);
        free(l->sessions[i].title);
    }
    free(l->sessions);
    *l = (struct listing){ 0 };
}
