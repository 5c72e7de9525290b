#include "export/export.h"

const char *const export_formats[] = { "jsonl", NULL };

int export_write(struct sink *out, const char *format, const struct head *head,
                 const struct history *h, struct error *err) {
    (void)format;
    head_emit(&out->data, head, &h->state);
    emit_end(&out->data);
    for (size_t i = 0; i < h->count; i++) {
        record_forward(&out->data, h->records[i]);
        if (sink_spill(out, err) < 0)
            return -1;
    }
    history_emit_name(&out->data, h);
    return 0;
}
