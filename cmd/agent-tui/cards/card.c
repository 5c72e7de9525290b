#include "cards/card.h"

#include "cards/diff.h"
#include "cards/tool.h"
#include "text/utf8.h"

enum { MARGIN = 2, PROMPT_ROWS = 20, SUMMARY_ROWS = 12 };

static void render_user(const struct item *item, const struct look *look, struct rows *out) {
    struct span text = span_trim(buf_span(&item->text));
    if (item->name)
        rows_printf(out, look->width, FAINT "┃ " MUTED "from %s", item->name);
    bool whole = look->expanded || item->expanded;
    struct span head = whole ? text : utf8_head(text, (size_t)look->width * PROMPT_ROWS * 4);
    const char *bar = item->name ? FAINT "┃ " MUTED : ACCENT "┃ " BOLD;
    size_t most = out->count + PROMPT_ROWS;
    rows_fold(out, head, (struct fold){ look->width, bar });
    if (!whole && out->count > most) {
        rows_cut(out, most - 1);
        rows_printf(out, look->width, "%s" MUTED "… %s bytes in all", bar,
                    text_count((int64_t)text.len).text);
    }
}

static void render_plan(const struct item *item, const struct look *look, struct rows *out) {
    rows_printf(out, look->width, ACCENT "◆ " BOLD "Plan");
    markdown_render(buf_span(&item->text), (struct block_look){ look->width, MARGIN }, out);
}

static void render_todos(const struct item *item, const struct look *look, struct rows *out) {
    rows_printf(out, look->width, ACCENT "◆ " BOLD "Todos " MUTED "%s", buf_str(&item->title));
    for (struct span rest = buf_span(&item->text), line; span_split(&rest, '\n', &line);)
        rows_fold(out, line, (struct fold){ look->width, "  ", "    " });
}

static void render_compaction(const struct item *item, const struct look *look, struct rows *out) {
    rows_printf(out, look->width, ACCENT "◆ " BOLD "%s", buf_str(&item->title));
    size_t most = out->count + SUMMARY_ROWS;
    markdown_render(buf_span(&item->text), (struct block_look){ look->width, MARGIN, MUTED }, out);
    if (!look->expanded && !item->expanded && out->count > most) {
        size_t more = out->count - most + 1;
        rows_cut(out, most - 1);
        tool_more(more, "more", look, out);
    }
}

static void render_diff(const struct item *item, const struct look *look, struct rows *out) {
    if (item->diff.len == 0)
        rows_printf(out, look->width, MUTED "  No changes.");
    diff_render(buf_span(&item->diff), look->width, true, SIZE_MAX, out);
}

/* A kind has either a function, or the prefixes with which its text is folded. */
static const struct {
    void (*render)(const struct item *item, const struct look *look, struct rows *out);
    const char *first, *rest;
} kinds[ITEM_KINDS] = {
    [ITEM_USER] = { render_user },
    [ITEM_TOOL] = { tool_render },
    [ITEM_PLAN] = { render_plan },
    [ITEM_TODOS] = { render_todos },
    [ITEM_COMPACTION] = { render_compaction },
    [ITEM_DIFF] = { render_diff },
    [ITEM_NOTE] = { NULL, "  ", "  " },
    [ITEM_PLANNING] = { NULL, ACCENT "⚙ " MUTED "Planning · ", MUTED "  " },
    [ITEM_NOTICE] = { NULL, MUTED "• ", MUTED "  " },
    [ITEM_WARNING] = { NULL, WARN "! ", WARN "  " },
    [ITEM_ERROR] = { NULL, BAD "✗ ", BAD "  " },
    [ITEM_RETRY] = { NULL, WARN "↻ ", WARN "  " },
    [ITEM_TURN_END] = { NULL, MUTED "⏱ ", MUTED "  " },
};

static bool is_hidden(const struct item *item, const struct look *look) {
    if (item->kind == ITEM_TOOL && !item->local) /* the list's own card says it better */
        return !look->events || (strcmp(item->name, "todo") == 0 && !item->failed);
    return item->withdrawn || (item->kind == ITEM_THINKING && !look->thinking);
}

static void update_markdown(struct item *item, const struct look *look) {
    struct card *card = &item->card;
    struct block_look block = { look->width, MARGIN, item->kind == ITEM_THINKING ? ASIDE : NULL };
    /* As if a piece had come before, so that the first brings the empty row with it. */
    if (!card->markdown.any)
        card->markdown.any = card->markdown.gap = true;
    markdown_settle(&card->markdown, buf_span(&item->text), block, &card->settled);
    markdown_rest(&card->markdown, buf_span(&item->text), block,
                  item->done ? &card->settled : &card->open);
}

void card_update(struct item *item, const struct look *look) {
    struct card *card = &item->card;
    if (card->complete)
        return;
    rows_cut(&card->open, 0);
    struct rows *out = item->done ? &card->settled : &card->open;
    if (is_hidden(item, look)) {
        rows_cut(&card->settled, 0);
    } else if (item->kind == ITEM_REPLY || item->kind == ITEM_THINKING) {
        update_markdown(item, look);
    } else {
        rows_end(out);
        if (kinds[item->kind].render)
            kinds[item->kind].render(item, look, out);
        else
            rows_fold(
                out, buf_span(&item->text),
                (struct fold){ look->width, kinds[item->kind].first, kinds[item->kind].rest });
    }
    if ((card->complete = item->done))
        rows_free(&card->open);
}

void card_reset(struct item *item) {
    rows_free(&item->card.settled);
    rows_free(&item->card.open);
    item->card = (struct card){ 0 };
}
