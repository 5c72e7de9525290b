#include "draw/ascii.h"

#include "draw/text.h"

/* Each sign is followed by its stand-in. */
static const char signs[] = "─-━=│|┃|›>→>↑^↓v↘>↙<↻~▸>✓+✗x✚+●*○o◆*•*◦-☐o☑x⚙*⏱~·-….⋮:–-—-×x"
                            "⠋|⠙/⠹-⠸\\⠼|⠴/⠦-⠧\\⠇|⠏/";

void ascii_replace(struct buf *text, bool keep_others) {
    struct buf out = { 0 };
    for (struct span rest = buf_span(text), piece; rest.len; rest = span_skip(rest, piece.len)) {
        int cells = 1;
        bool is_ascii = (signed char)rest.ptr[0] >= 0;
        piece = span_head(rest, is_ascii ? 1 : text_next(rest, &cells));
        const char *sign = is_ascii ? NULL : memmem(signs, sizeof signs, piece.ptr, piece.len);
        if (sign)
            buf_putc(&out, sign[piece.len]);
        else if (is_ascii || keep_others)
            buf_add(&out, piece);
        else
            text_repeat(&out, "?", cells);
    }
    buf_free(text);
    *text = out;
}
