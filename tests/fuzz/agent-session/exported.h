/* exported.h: what must hold of a conversation's exports, wherever it came from. */
#pragma once

#include "sound.h"

#include "export/export.h"

/* What is past the first spill is lost, so the inputs must be small. */
static void export_as(const char *format, const struct head *head, const struct history *h,
                      struct buf *out) {
    struct sink sink = { .fd = -1 };
    export_write(&sink, format, head, h, &(struct error){ 0 });
    *out = sink.data;
}

static void the_exports_are_sound(const struct head *head, const struct history *h) {
    auto_buf struct buf records = { 0 }, page = { 0 }, prose = { 0 };
    auto_history struct history back = { 0 };
    struct damage damage = { 0 };
    export_as("jsonl", head, h, &records);
    CHECK(are_records(buf_span(&records)), "%s", records.data);
    history_read(&back, buf_span(&records), &damage);
    CHECK(!damage.skipped && back.count >= h->count, "%s", records.data);
    for (size_t i = 0; i < h->count; i++)
        CHECK(span_equal(back.records[i].json, h->records[i].json), "%s", records.data);

    export_as("html", head, h, &page);
    CHECK(is_plain(buf_span(&page)) && !strcasestr(buf_str(&page), "<script"), "%s", page.data);
    export_as("markdown", head, h, &prose);
    CHECK(is_plain(buf_span(&prose)), "%s", prose.data);
}
