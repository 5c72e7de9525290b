/* content.h: the protocol's content blocks, from and to our records. No I/O. */
#pragma once

#include "base/error.h"

/* A prompt's parts, of which only the words are ever expanded. Starts as { 0 }. */
struct content_prompt {
    struct buf words, literal;
    struct buf images; /* the elements of a user record's list */
};

int content_read_prompt(struct span blocks, struct content_prompt *p, struct error *err);
void content_prompt_free(struct content_prompt *p);

/* The member "content", as one block. text is escaped, and has no quotes; image is one of ours. */
void content_emit_text(struct buf *out, struct span text);
void content_emit_image(struct buf *out, struct span image);

/* Elements of a tool call's content: text, as code; and each hunk of a unified diff. */
void content_emit_code(struct buf *out, struct span text);
void content_emit_diff(struct buf *out, const char *path, struct span diff);
