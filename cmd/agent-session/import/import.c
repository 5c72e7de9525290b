#include "import/import.h"

#include "import/pi.h"
#include "io/file.h"
#include "store/view.h"
#include "text/text.h"

/* UTF-8 with LF or CRLF is read as it is, so that one bad byte costs one character, not the file.
 */
static int decode(struct buf *text, struct error *err) {
    struct span bytes = buf_span(text);
    if (!saved_is_utf16(bytes) && memchr(bytes.ptr, '\n', bytes.len))
        return 0;
    auto_buf struct buf saved = *text;
    *text = (struct buf){ 0 };
    return saved_decode(bytes, text, err);
}

static int read_pi(struct buf *text, struct history *h, struct buf *notices, const char *path,
                   struct error *err) {
    auto_buf struct buf theirs = *text;
    *text = (struct buf){ 0 };
    if (pi_convert(text, buf_span(&theirs), notices, path, err) < 0)
        return -1;
    struct damage damage = { 0 };
    history_read(h, buf_span(text), &damage);
    if (damage.skipped)
        record_notice(notices, "warning", "%s: %zu of its entries lack a field, and were skipped",
                      path, damage.skipped);
    return 0;
}

static int read_ours(struct span text, struct history *h, struct buf *notices, const char *path,
                     struct error *err) {
    __attribute__((cleanup(head_free))) struct head head = { 0 };
    if (head_read(&head, text, err) < 0)
        return -1;
    struct damage damage = { 0 };
    history_read(h, text, &damage);
    if (h->state.of[RECORD_NAME].len == 0)
        emit_str(&h->state.of[RECORD_NAME], NULL, head.name);
    if (h->total == 0)
        return 0;
    damage_report(notices, damage, text, path);
    if (h->foreign)
        record_notice(notices, "info",
                      "%s: records of types that sessions do not hold were left out: %zu", path,
                      h->foreign);
    return 0;
}

int import_read(const char *path, struct buf *text, struct history *h, struct buf *notices,
                struct error *err) {
    if (file_read(path, SIZE_MAX / 2, text, err) < 0)
        return -1;
    if (decode(text, err) < 0 ||
        (pi_recognize(buf_span(text)) ? read_pi(text, h, notices, path, err)
                                      : read_ours(buf_span(text), h, notices, path, err)) < 0)
        return fail_context(err, "%s", path);
    if (h->total == 0)
        return fail(err, ERR_INPUT,
                    "%s holds no conversation; give a session file of ours or of Pi's, with one "
                    "JSON object a line",
                    path);
    return 0;
}
