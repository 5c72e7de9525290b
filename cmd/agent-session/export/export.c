#include "export/export.h"

#include "export/transcript.h"

const char *const export_formats[] = { "html", "markdown", "jsonl", NULL };

static int write_records(struct sink *out, const struct head *head, const struct history *h,
                         struct error *err) {
    head_emit(&out->data, head, &h->state);
    emit_end(&out->data);
    for (size_t i = 0; i < h->count; i++) {
        record_forward(&out->data, h->records[i]);
        if (sink_spill(out, err) < 0)
            return -1;
    }
    history_emit_lasting(&out->data, h);
    return 0;
}

int export_write(struct sink *out, const char *format, const struct head *head,
                 const struct history *h, struct error *err) {
    if (strcmp(format, "jsonl") == 0)
        return write_records(out, head, h, err);
    const struct layout *layout = strcmp(format, "html") == 0 ? &layout_html : &layout_markdown;
    return transcript_write(out, layout, head, h, err);
}
