#include "context/attach.h"

#include <ctype.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/mem.h"
#include "context/source.h"
#include "files/place.h"
#include "files/seen.h"
#include "io/file.h"
#include "io/paths.h"
#include "output/clip.h"
#include "output/image.h"
#include "text/text.h"

#define MOST_TEXT (256 * KIB) /* of one file */
#define MOST_IN_ALL (LIMIT_RECORD / 8)

/* The file that starts rest, which follows an @; or NULL. A sentence's punctuation is not its name.
 */
static char *named_file(const char *cwd, struct span rest) {
    rest = span_head(rest, PATH_MAX);
    const char *close = span_starts(rest, "\"") ? memchr(rest.ptr + 1, '"', rest.len - 1) : NULL;
    size_t len = 0;
    while (len < rest.len && !isspace((unsigned char)rest.ptr[len]))
        len++;
    struct span word = close ? span_between(rest.ptr + 1, close) : span_head(rest, len);
    for (; word.len; word.len--) {
        auto_mem char *name = span_dup(word), *path = paths_resolve(cwd, name);
        struct stat st;
        if (stat(path, &st) == 0)
            return S_ISREG(st.st_mode) ? take_mem(&path) : NULL;
        if (close || !strchr(".,;:!?)]'\"", word.ptr[word.len - 1]))
            break;
    }
    return NULL;
}

static int attach(const struct context *c, const char *path, struct buf *text, struct buf *images,
                  struct error *err) {
    auto_buf struct buf bytes = { 0 }, decoded = { 0 }, masked = { 0 }, notes = { 0 };
    if (source_confined(c, path, &bytes, err) < 0)
        return -1;
    struct span content = buf_span(&bytes);
    if (image_type(content))
        return image_emit(images, content, err);
    if (!saved_is_utf16(content) && clip_is_binary(content))
        return fail(err, ERR_INPUT, "it is binary, and no image; leave out the @");
    /* Text in an old encoding goes as it is, just as read would show it. */
    if (saved_to_utf8(content, &decoded, &(struct error){ 0 }) == 0)
        content = buf_span(&decoded);
    content = masks_hide(c->masks, content, &masked);
    struct span shown = clip_head(content, MOST_TEXT, SIZE_MAX);
    buf_puts(text, span_ends(buf_span(text), "\n") ? "\n" : "\n\n");
    source_quote(text, "file", place_shown(c->setup->cwd, path), shown);
    if (shown.len < content.len)
        buf_printf(text, "[cut after line %zu; read the file for the rest]\n",
                   span_count_lines(shown));
    emit_array(&notes, NULL);
    seen_note(&notes, c->setup->workspace, path, buf_span(&bytes), 1,
              shown.len < content.len ? (int64_t)span_count_lines(shown) : SEEN_TO_END);
    emit_array_end(&notes);
    seen_record(c->seen, buf_span(&notes));
    return 0;
}

static int check_inside(const char *workspace, const char *path, struct error *err) {
    auto_mem char *folder = file_canonical(workspace), *real = file_canonical(path);
    if (paths_within(real, folder))
        return 0;
    return fail(err, ERR_POLICY,
                "it lies outside the server's folder; pipe the file in, or upload it");
}

int attach_files(const struct context *c, struct span typed, bool remote, struct buf *text,
                 struct buf *images, struct error *err) {
    auto_jv jv seen = jv_object();
    size_t start = text->len;
    for (size_t i = 0; i < typed.len; i++) {
        if (typed.ptr[i] != '@' || (i > 0 && !strchr(" \t\n(", typed.ptr[i - 1])))
            continue;
        auto_mem char *path = named_file(c->setup->cwd, span_skip(typed, i + 1));
        if (!path || json_true(seen, path))
            continue;
        json_set(&seen, path, jv_true());
        if ((remote && check_inside(c->setup->workspace, path, err) < 0) ||
            attach(c, path, text, images, err) < 0)
            return fail_context(err, "cannot attach @%s", place_shown(c->setup->cwd, path));
        if (text->len - start > MOST_IN_ALL || images->len > 4 * MOST_IN_ALL)
            return fail(
                err, ERR_TOO_BIG,
                "the attachments are past the limit of %zu MiB of text or %zu MiB of images",
                MOST_IN_ALL / MIB, 4 * MOST_IN_ALL / MIB);
    }
    return 0;
}
