/* rebuild.h: a value as our scanner reads it, to compare with what libjq makes of the same text. */
#pragma once

#include "json/json.h"
#include "json/raw.h"

/* Of a repeated member the last stays, as in libjq. */
static inline jv rebuild(struct span raw) {
    auto_buf struct buf text = { 0 };
    enum raw_kind kind = raw_kind(raw);
    raw_text(&text, raw);
    if (kind == RAW_STRING)
        return json_of_text(buf_span(&text));
    if (kind < RAW_STRING)
        return kind == RAW_NUMBER ? jv_number(raw_number(raw, 0))
               : kind == RAW_BOOL ? jv_bool(raw_true(raw))
                                  : jv_null();
    jv container = kind == RAW_ARRAY ? jv_array() : jv_object();
    for (struct raw_walk w = raw_walk(raw); raw_next(&w);) {
        buf_resize(&text, 0);
        raw_text(&text, w.key);
        if (kind == RAW_ARRAY)
            json_push(&container, rebuild(w.value));
        else
            container = jv_object_set(container, json_of_text(buf_span(&text)), rebuild(w.value));
    }
    return container;
}
