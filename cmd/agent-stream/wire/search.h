/* search.h: what a provider's own web search did for a reply. */
#pragma once

#include "json/json.h"

/* Starts as { 0 }. Owns its members. */
struct search {
    int64_t count;   /* of searches, each of which is charged for */
    jv queries;      /* an array */
    jv found, cited; /* titles by their addresses */
};

/* These take raw values, and ignore any of the wrong kind. A page is an object with url and title.
 */
void search_add_query(struct search *s, struct span query);
void search_add_page(jv *pages, struct span page);
/* Adds searches and sources to an open assistant record: the pages cited, or else those found. */
void search_emit(struct buf *out, const struct search *s);
/* In US dollars, at Anthropic's and OpenAI's list price. */
double search_cost(const struct search *s);
void search_free(struct search *s);
