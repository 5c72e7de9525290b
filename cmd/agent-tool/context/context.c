#include "context/context.h"

#include "base/embed.h"

EMBED(base_prompt, "cmd/agent-tool/context/system.txt");

int context_load(struct context *c, const struct setup *setup, struct confine *confine,
                 struct error *err) {
    (void)err;
    context_free(c);
    *c = (struct context){ setup, confine };
    emit_record(&c->prompt, "system");
    emit_str(&c->prompt, "name", "base");
    emit_str(&c->prompt, "text", base_prompt);
    emit_end(&c->prompt);
    return 0;
}

void context_announce(const struct context *c, struct buf *out) {
    for (size_t i = 0; i < json_length(c->warnings); i++)
        record_notice(out, "warning", "%s", json_str_at(c->warnings, i));
}

void context_expand(const struct context *c, struct span text, struct buf *out) {
    (void)c;
    emit_record(out, "expanded");
    emit_text(out, "text", text);
    emit_end(out);
}

void context_free(struct context *c) {
    buf_free(&c->prompt);
}
