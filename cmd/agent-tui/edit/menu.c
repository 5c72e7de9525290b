#include "edit/menu.h"

#include <ctype.h>
#include <strings.h>

#include "base/mem.h"
#include "text/text.h"

enum { LONGEST_SHOWN = 1024 };

static char *shown(const char *text) {
    struct buf line = { 0 };
    text_line(&line, utf8_head(span_of(text ? text : ""), LONGEST_SHOWN));
    return buf_take(&line);
}

void menu_add(struct menu *m, const char *label, const char *detail, const char *value) {
    m->entries = mem_grow(m->entries, m->count, sizeof *m->entries);
    m->entries[m->count++] = (struct entry){ shown(label), shown(detail), mem_strdup(value) };
}

/* Lower is better; -1 is no match. A run of characters beats scattered ones, and one at the start
 * of the label or of a file's name beats a run elsewhere. */
static int score(const struct entry *e, const char *query, bool details) {
    enum { TIER = 2 * LONGEST_SHOWN };
    const char *slash = strrchr(e->label, '/'), *name = slash ? slash + 1 : e->label;
    size_t size = strlen(query);
    int length = (int)strlen(e->label);
    if (size == 0 || strcasecmp(name, query) == 0)
        return 0;
    if (strncasecmp(name, query, size) == 0 || strncasecmp(e->label, query, size) == 0)
        return TIER + (slash > e->label ? length : 0);
    if (strcasestr(e->label, query))
        return 2 * TIER + (slash > e->label ? length : 0);
    if (details && strcasestr(e->detail, query))
        return 3 * TIER;
    for (const char *at = e->label; *at && *query; at++)
        query += tolower((unsigned char)*at) == tolower((unsigned char)*query);
    return *query ? -1 : 4 * TIER + length;
}

static int by_score(const void *a, const void *b) {
    const struct match *x = a, *y = b;
    return x->score != y->score ? x->score - y->score : x->entry < y->entry ? -1 : 1;
}

void menu_filter(struct menu *m, struct span query, bool details) {
    auto_mem char *text = span_dup(query);
    m->matches = mem_resize(m->matches, m->count + 1, sizeof *m->matches);
    m->matched = m->selected = 0;
    for (size_t i = 0; i < m->count; i++) {
        int points = score(&m->entries[i], text, details);
        if (points >= 0)
            m->matches[m->matched++] = (struct match){ i, points };
    }
    qsort(m->matches, m->matched, sizeof *m->matches, by_score);
}

void menu_move(struct menu *m, int step) {
    long count = (long)m->matched;
    if (count)
        m->selected = (size_t)((((long)m->selected + step) % count + count) % count);
}

static const struct entry *match_at(const struct menu *m, size_t index) {
    return &m->entries[m->matches[index].entry];
}

void menu_select(struct menu *m, const char *value) {
    for (size_t i = 0; value && i < m->matched; i++)
        if (strcmp(match_at(m, i)->value, value) == 0)
            m->selected = i;
}

const struct entry *menu_selected(const struct menu *m) {
    return m->matched ? match_at(m, m->selected) : NULL;
}

void menu_render(const struct menu *m, int width, size_t most, struct rows *out) {
    size_t count = m->matched < most ? m->matched : most;
    size_t first = m->selected > count / 2 ? m->selected - count / 2 : 0;
    first = first + count > m->matched ? m->matched - count : first;
    int column = 0;
    for (size_t i = 0; i < m->matched && i < first + 200; i++) {
        int cells = text_width(span_of(match_at(m, i)->label));
        column = cells > column ? cells : column;
    }
    column = column > width * 3 / 5 ? width * 3 / 5 : column;
    for (size_t i = first; i < first + count; i++) {
        const struct entry *e = match_at(m, i);
        auto_buf struct buf line = { 0 };
        buf_puts(&line, i == m->selected ? CHOSEN "→ " : "  ");
        int used = text_clip(&line, span_of(e->label), *e->detail ? column : width - 2);
        text_repeat(&line, " ", *e->detail ? column - used + 2 : 0);
        rows_printf(out, width, "%s" MUTED "%s", line.data, e->detail);
    }
}

void menu_cut(struct menu *m, size_t count) {
    while (m->count > count) {
        struct entry *e = &m->entries[--m->count];
        free(e->label);
        free(e->detail);
        free(e->value);
    }
    m->matched = m->selected = 0;
}

void menu_free(struct menu *m) {
    menu_cut(m, 0);
    free(m->entries);
    free(m->matches);
    *m = (struct menu){ 0 };
}
