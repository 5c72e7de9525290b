#include "wire/search.h"

#include "base/mem.h"
#include "text/text.h"
#include "json/emit.h"
#include "json/raw.h"

enum { MOST = 50, LONGEST = 2000 }; /* of each list, and of a text in it */

static jv text_of(struct span raw) {
    auto_mem char *text = raw_dup(raw);
    return json_of_text(utf8_head(span_of(text ? text : ""), LONGEST));
}

void search_add_query(struct search *s, struct span query) {
    if (!raw_blank(query) && json_length(s->queries) < MOST)
        json_push(&s->queries, text_of(query));
}

void search_add_page(jv *pages, struct span page) {
    auto_jv jv url = text_of(raw_get(page, "url"));
    if (json_span(url).len && json_length(*pages) < MOST)
        json_set(pages, json_span(url).ptr, text_of(raw_get(page, "title")));
}

void search_emit(struct buf *out, const struct search *s) {
    jv pages = json_length(s->cited) ? s->cited : s->found;
    emit_jv(out, "searches", s->queries);
    if (!json_length(pages))
        return;
    emit_array(out, "sources");
    for (struct json_walk w = json_walk(pages); json_next(&w);) {
        emit_object(out, NULL);
        emit_str(out, "url", w.key);
        emit_jv(out, "title", w.value);
        emit_object_end(out);
    }
    emit_array_end(out);
}

double search_cost(const struct search *s) {
    return (double)s->count * 10 / 1000;
}

void search_free(struct search *s) {
    jv_free(s->queries);
    jv_free(s->found);
    jv_free(s->cited);
    *s = (struct search){ 0 };
}
