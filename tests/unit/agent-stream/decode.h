/* decode.h: a body through a decoder, and a history through an encoder. */
#pragma once

#include "sound.h"

#include "conversation/body.h"
#include "wire/decoder.h"

/* In random cuts. Asking for the events too must change nothing. */
static inline void decode(const struct wire *wire, struct span body, bool with_events,
                          struct buf *out) {
    auto_buf struct buf events = { 0 };
    auto_decoder struct decoder d = { wire, { out, with_events ? &events : NULL } };
    for (struct span piece; body.len;) {
        auto_mem char *copy = next_cut(&body, random_below(2) ? 200 : 2000, &piece);
        decoder_feed(&d, piece);
    }
    decoder_end(&d);
    decoder_emit_reply(out, &d.reply, &(struct target){ .wire = wire }, &(jv){ 0 });
}

static inline void write_body(struct buf *out, struct body *b, const struct conversation *h,
                              const struct target *t) {
    body_build(b, h, (struct preamble){ .target = t });
    for (size_t i = 0; i < b->part_count; i++)
        buf_add(out, b->parts[i]);
}

/* A request may be a few levels deeper than a record: we never read it. */
static inline bool is_request(struct span body) {
    auto_buf struct buf mended = { 0 };
    struct error err;
    return check_json(&body, &mended, &err) == 0 ? mended.len == 0 : err.kind == ERR_TOO_BIG;
}
