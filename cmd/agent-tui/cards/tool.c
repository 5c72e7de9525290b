#include "cards/tool.h"

#include "cards/diff.h"
#include "text/text.h"

enum { PREVIEW_LINES = 6, DIFF_LINES = 24, TITLE_ROWS = 4, CHILDREN_SHOWN = 6 };

#define GUTTER FAINT "  │ " MUTED

static bool is_whole(const struct card *card, const struct look *look) {
    return look->expanded || card->expanded;
}

static struct span without_last_newlines(struct span text) {
    while (span_ends(text, "\n"))
        text.len--;
    return text;
}

void tool_more(size_t count, const char *which, const struct look *look, struct rows *out) {
    rows_printf(out, look->width, MUTED "  … %zu %s line%s%s%s", count, which, text_plural(count),
                *look->more_key ? " · " : "", look->more_key);
}

static const char *sign_of(const struct card *card) {
    if (card->done && !card->unfinished)
        return card->failed ? BAD "✗" : GOOD "✓";
    return card->began || card->unfinished ? ACCENT "●" : MUTED "○";
}

/* What a file holds is seldom worth a preview. */
static bool is_counted(const struct card *card) {
    return strcmp(card->name, "read") == 0 && card->done && !card->failed;
}

static void add_facts(struct buf *out, const struct card *card, const struct look *look) {
    if (card->diff.len) {
        struct diff_size size = diff_measure(buf_span(&card->diff));
        buf_printf(out, MUTED " · " GOOD "+%zu " BAD "-%zu", size.added, size.removed);
    }
    if (is_counted(card)) {
        size_t lines = span_count_lines(without_last_newlines(buf_span(&card->text)));
        buf_printf(out, MUTED " · %zu line%s", lines, text_plural(lines));
    }
    if (card->exit_code)
        buf_printf(out, MUTED " · " BAD "exit %lld", (long long)card->exit_code);
    int64_t ms = card->done ? card->duration_ms : card->began ? look->now - card->began : -1;
    if (ms >= 50 || (ms >= 0 && strcmp(card->name, "bash") == 0))
        buf_printf(out, MUTED " · %s", text_duration(ms).text);
}

static void render_title(const struct card *card, const struct look *look, struct rows *out) {
    auto_buf struct buf line = { 0 }, facts = { 0 };
    struct span title = buf_span(&card->title);
    bool whole = is_whole(card, look);
    buf_printf(&line, "%s " BOLD "%s " NORMAL, sign_of(card), card->name);
    buf_add(&line, whole ? title : utf8_head(title, (size_t)look->width * TITLE_ROWS * 8));
    add_facts(&facts, card, look);
    buf_add(&line, buf_span(&facts));
    size_t most = out->count + TITLE_ROWS;
    rows_fold(out, buf_span(&line), (struct fold){ look->width, "", "    " });
    if (!whole && out->count > most) {
        rows_cut(out, most - 1);
        rows_printf(out, look->width, MUTED "    …%s", buf_str(&facts));
    }
}

/* Of a command the end says most, and of anything else the start. */
static void render_output(const struct card *card, const struct look *look, struct rows *out) {
    struct span text = without_last_newlines(buf_span(&card->text));
    if (text.len == 0)
        return;
    if (card->done && is_whole(card, look)) {
        rows_fold(out, text, (struct fold){ look->width, FAINT "  │ " NORMAL, .anywhere = true });
        return;
    }
    size_t lines = span_count_lines(text), more = lines > PREVIEW_LINES ? lines - PREVIEW_LINES : 0;
    bool tail = !card->done || strcmp(card->name, "bash") == 0;
    size_t size = 0;
    for (size_t seen = 0; size < text.len; size++)
        if (text.ptr[tail ? text.len - 1 - size : size] == '\n' && ++seen == PREVIEW_LINES)
            break;
    struct span shown = tail ? span_skip(text, text.len - size) : span_head(text, size);
    if (more && tail)
        tool_more(more, "earlier", look, out);
    /* A short refusal is there to be read. */
    bool folds = card->failed && shown.len < (size_t)look->width * PREVIEW_LINES && lines < 3;
    rows_fold(out, shown, (struct fold){ look->width, GUTTER, .clip = !folds });
    if (more && !tail)
        tool_more(more, "more", look, out);
}

static bool is_listed(const struct card *child, const struct look *look) {
    return !child->withdrawn && child->kind != CARD_USER &&
           (child->kind != CARD_THINKING || look->thinking);
}

static void render_child(const struct card *child, const struct look *look, struct rows *out) {
    auto_buf struct buf line = { 0 };
    size_t most = (size_t)look->width * 4;
    if (child->kind == CARD_TOOL) {
        buf_printf(&line, "%s " MUTED "%s ", sign_of(child), child->name);
        text_line(&line, utf8_head(buf_span(&child->title), most));
    } else {
        buf_puts(&line, child->kind == CARD_THINKING   ? ASIDE
                        : child->kind == CARD_PLANNING ? "⚙ Planning · "
                                                       : "");
        text_line(&line, utf8_head(buf_span(&child->text), most));
    }
    rows_fold(out, buf_span(&line), (struct fold){ look->width, GUTTER, .clip = true });
}

static void render_children(const struct card *card, const struct look *look, struct rows *out) {
    const struct cards *list = &card->children;
    size_t end = list->count, first, shown = 0;
    /* Its last words come again as the result. */
    if (card->done && end && list->all[end - 1]->kind == CARD_REPLY)
        end--;
    for (first = end; first > 0 && (shown < CHILDREN_SHOWN || is_whole(card, look));)
        shown += is_listed(list->all[--first], look);
    if (first > 1)
        rows_printf(out, look->width, GUTTER "…");
    for (size_t i = first; i < end; i++)
        if (is_listed(list->all[i], look))
            render_child(list->all[i], look, out);
}

static void render_subagent(const struct card *card, const struct look *look, struct rows *out) {
    struct span briefing = buf_span(&card->briefing), profile = span_of("");
    span_split(&briefing, '\n', &profile);
    auto_buf struct buf facts = { 0 }, brief = { 0 };
    add_facts(&facts, card, look);
    rows_printf(out, look->width, ACCENT "↘ " BOLD "subagent" MUTED " · %.*s%s", SPAN_ARG(profile),
                card->done ? "" : buf_str(&facts));
    size_t most = is_whole(card, look) ? SIZE_MAX : out->count + TITLE_ROWS;
    rows_fold(out, buf_span(&card->title), (struct fold){ look->width, "  " });
    rows_cut(out, most);
    text_line(&brief, briefing);
    if (brief.len)
        rows_fold(out, buf_span(&brief),
                  (struct fold){ look->width, MUTED "  ", .clip = !is_whole(card, look) });
    render_children(card, look, out);
    if (!card->done)
        return;
    rows_printf(out, look->width, ACCENT "↙ " BOLD "subagent" MUTED " · %.*s %s%s",
                SPAN_ARG(profile), sign_of(card), buf_str(&facts));
    render_output(card, look, out);
}

void tool_render(const struct card *card, const struct look *look, struct rows *out) {
    if (card_is_subagent(card)) {
        render_subagent(card, look, out);
        return;
    }
    render_title(card, look, out);
    bool whole = is_whole(card, look);
    if (card->diff.len) {
        size_t more = diff_render(buf_span(&card->diff), look->width, false,
                                  whole ? SIZE_MAX : DIFF_LINES, out);
        if (more)
            tool_more(more, "more", look, out);
    } else if (whole || !is_counted(card)) {
        render_output(card, look, out);
    }
}
