#include "cards/card.h"

#include "cards/diff.h"
#include "cards/tool.h"
#include "text/text.h"

enum { MARGIN = 2, PROMPT_ROWS = 20, SUMMARY_ROWS = 12 };

static void render_user(const struct card *card, const struct look *look, struct rows *out) {
    struct span text = span_trim(buf_span(&card->text));
    if (card->name)
        rows_printf(out, look->width, FAINT "┃ " MUTED "from %s", card->name);
    bool whole = look->expanded || card->expanded;
    struct span head = whole ? text : utf8_head(text, (size_t)look->width * PROMPT_ROWS * 4);
    const char *bar = card->name ? FAINT "┃ " MUTED : ACCENT "┃ " BOLD;
    size_t most = out->count + PROMPT_ROWS;
    rows_fold(out, head, (struct fold){ look->width, bar });
    if (!whole && out->count > most) {
        rows_cut(out, most - 1);
        rows_printf(out, look->width, "%s" MUTED "… %s bytes in all", bar,
                    text_count((int64_t)text.len).text);
    }
}

static void render_plan(const struct card *card, const struct look *look, struct rows *out) {
    rows_printf(out, look->width, ACCENT "◆ " BOLD "Plan");
    markdown_render(buf_span(&card->text), (struct block_look){ look->width, MARGIN }, out);
}

static void render_todos(const struct card *card, const struct look *look, struct rows *out) {
    rows_printf(out, look->width, ACCENT "◆ " BOLD "Todos " MUTED "%s", buf_str(&card->title));
    for (struct span rest = buf_span(&card->text), line; span_split(&rest, '\n', &line);)
        rows_fold(out, line, (struct fold){ look->width, "  ", "    " });
}

static void render_compaction(const struct card *card, const struct look *look, struct rows *out) {
    rows_printf(out, look->width, ACCENT "◆ " BOLD "%s", buf_str(&card->title));
    size_t most = out->count + SUMMARY_ROWS;
    markdown_render(buf_span(&card->text), (struct block_look){ look->width, MARGIN, MUTED }, out);
    if (!look->expanded && !card->expanded && out->count > most) {
        size_t more = out->count - most + 1;
        rows_cut(out, most - 1);
        tool_more(more, "more", look, out);
    }
}

static void render_diff(const struct card *card, const struct look *look, struct rows *out) {
    if (card->diff.len == 0)
        rows_printf(out, look->width, MUTED "  No changes.");
    diff_render(buf_span(&card->diff), look->width, true, SIZE_MAX, out);
}

/* A kind has either a function, or the prefixes with which its text is folded. */
static const struct {
    void (*render)(const struct card *card, const struct look *look, struct rows *out);
    const char *first, *rest;
} kinds[CARD_KINDS] = {
    [CARD_USER] = { render_user },
    [CARD_TOOL] = { tool_render },
    [CARD_PLAN] = { render_plan },
    [CARD_TODOS] = { render_todos },
    [CARD_COMPACTION] = { render_compaction },
    [CARD_DIFF] = { render_diff },
    [CARD_NOTE] = { NULL, "  ", "  " },
    [CARD_PLANNING] = { NULL, ACCENT "⚙ " MUTED "Planning · ", MUTED "  " },
    [CARD_NOTICE] = { NULL, MUTED "• ", MUTED "  " },
    [CARD_WARNING] = { NULL, WARN "! ", WARN "  " },
    [CARD_ERROR] = { NULL, BAD "✗ ", BAD "  " },
    [CARD_RETRY] = { NULL, WARN "↻ ", WARN "  " },
    [CARD_TURN_END] = { NULL, MUTED "⏱ ", MUTED "  " },
};

static bool is_hidden(const struct card *card, const struct look *look) {
    if (card->kind == CARD_TOOL && !card->local) /* the list's own card says it better */
        return !look->events || (strcmp(card->name, "todo") == 0 && !card->failed);
    return card->withdrawn || (card->kind == CARD_THINKING && !look->thinking);
}

static void update_markdown(struct card *card, const struct look *look) {
    struct drawn *drawn = &card->drawn;
    struct block_look block = { look->width, MARGIN, card->kind == CARD_THINKING ? ASIDE : NULL };
    /* As if a piece had come before, so that the first brings the empty row with it. */
    if (!drawn->markdown.any)
        drawn->markdown.any = drawn->markdown.gap = true;
    markdown_settle(&drawn->markdown, buf_span(&card->text), block, &drawn->settled);
    markdown_rest(&drawn->markdown, buf_span(&card->text), block,
                  card->done ? &drawn->settled : &drawn->open);
}

void card_update(struct card *card, const struct look *look) {
    struct drawn *drawn = &card->drawn;
    if (drawn->complete)
        return;
    rows_cut(&drawn->open, 0);
    struct rows *out = card->done ? &drawn->settled : &drawn->open;
    if (is_hidden(card, look)) {
        rows_cut(&drawn->settled, 0);
    } else if (card->kind == CARD_REPLY || card->kind == CARD_THINKING) {
        update_markdown(card, look);
    } else {
        rows_end(out);
        if (kinds[card->kind].render)
            kinds[card->kind].render(card, look, out);
        else
            rows_fold(
                out, buf_span(&card->text),
                (struct fold){ look->width, kinds[card->kind].first, kinds[card->kind].rest });
    }
    if ((drawn->complete = card->done))
        rows_free(&drawn->open);
}

void card_reset(struct card *card) {
    rows_free(&card->drawn.settled);
    rows_free(&card->drawn.open);
    card->drawn = (struct drawn){ 0 };
}
