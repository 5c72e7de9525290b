#include "cli/prompt.h"

#include <unistd.h>

#include "base/limits.h"
#include "io/fd.h"
#include "io/waits.h"
#include "text/text.h"

enum { SILENCE_MS = 3000 };

static int read_piped(struct buf *out, bool has_words, struct error *err) {
    if (!waits_one(STDIN_FILENO, POLLIN, SILENCE_MS))
        cli_say("waiting for stdin to end; %s",
                has_words ? "use -n to send the prompt without it" : "it is read as the prompt");
    auto_buf struct buf bytes = { 0 };
    if (fd_read_all(STDIN_FILENO, LIMIT_RECORD, &bytes, err) < 0)
        return fail_context(err, "cannot read stdin");
    struct span text = buf_span(&bytes);
    if (saved_is_utf16(text))
        return saved_decode(text, out, err) < 0 ? fail_context(err, "stdin") : 0;
    if (memchr(text.ptr, '\0', text.len))
        return fail(err, ERR_USAGE,
                    "stdin holds binary data; pipe text, or attach an image with @FILE");
    /* Line ends stay: in a piped diff or log they may be the very thing that is asked about. */
    if (span_starts(text, UTF8_BOM))
        buf_drop(&bytes, strlen(UTF8_BOM));
    *out = bytes;
    bytes = (struct buf){ 0 };
    return 0;
}

int prompt_read(struct prompt *p, char *const words[], bool skip_stdin, struct error *err) {
    auto_prompt struct prompt made = { 0 };
    for (size_t i = 0; words[i]; i++)
        buf_printf(&made.words, "%s%s", i ? " " : "", words[i]);
    bool has_words = span_trim(buf_span(&made.words)).len > 0;
    if (!skip_stdin && !isatty(STDIN_FILENO) && read_piped(&made.piped, has_words, err) < 0)
        return -1;
    if (!has_words)
        buf_free(&made.words);
    if (!span_trim(buf_span(&made.piped)).len)
        buf_free(&made.piped);
    if (!made.words.len && !made.piped.len)
        return fail(err, ERR_USAGE, "there is no prompt; give one as an argument, or on stdin");
    *p = made;
    made = (struct prompt){ 0 };
    return 0;
}

void prompt_join(const struct prompt *p, struct buf *out) {
    buf_add(out, buf_span(&p->words));
    buf_puts(out, p->words.len && p->piped.len ? "\n\n" : "");
    buf_add(out, buf_span(&p->piped));
}

void prompt_free(struct prompt *p) {
    buf_free(&p->words);
    buf_free(&p->piped);
}
