#include "cards/render.h"

#include "base/mem.h"
#include "text/text.h"

enum {
    PREVIEW_LINES = 6,
    DIFF_LINES = 24,
    NEW_FILE_LINES = 5,
    TITLE_ROWS = 4,
    CHILDREN_SHOWN = 6,
    SUBJECT_BYTES = 200
};

#define GUTTER FAINT "  │ " MUTED

static bool is_whole(const struct card *card, const struct look *look) {
    return look->expanded || card->expanded;
}

static struct span without_last_newlines(struct span text) {
    while (span_ends(text, "\n"))
        text.len--;
    return text;
}

/* The row that says how many lines are left out: "more" or "earlier" ones. */
static void render_more(size_t count, const char *which, const struct look *look,
                        struct rows *out) {
    rows_printf(out, look->width, MUTED "  … %zu %s line%s%s%s", count, which, text_plural(count),
                *look->more_key ? " · " : "", look->more_key);
}

/* The card of a read or a search shows the number of lines, and no preview. */
static bool is_counted(const struct card *card) {
    return card->surveys && card->done && !card->failed;
}

static void add_facts(struct buf *out, const struct card *card, const struct look *look) {
    if (card->diff.len) {
        struct diff_size size = diff_measure(buf_span(&card->diff));
        buf_puts(out, MUTED " · ");
        if (size.creates)
            buf_printf(out, "new, " GOOD "%zu line%s", size.added, text_plural(size.added));
        else
            diff_add_size(out, size);
    }
    if (is_counted(card)) {
        size_t lines = span_count_lines(without_last_newlines(buf_span(&card->text)));
        buf_printf(out, MUTED " · %zu line%s", lines, text_plural(lines));
    }
    if (card->private)
        buf_puts(out, MUTED " · private");
    if (card->exit_code)
        buf_printf(out, MUTED " · " BAD "exit %lld", (long long)card->exit_code);
    int64_t ms = card->done ? card->duration_ms : card->began ? look->now - card->began : -1;
    if (ms >= (card->done ? 1000 : 50) || (ms >= 0 && strcmp(card->name, "bash") == 0))
        buf_printf(out, MUTED " · %s", text_duration(ms).text);
}

static void render_title(const struct card *card, const struct look *look, struct rows *out) {
    auto_buf struct buf line = { 0 }, facts = { 0 };
    struct span title = buf_span(&card->title);
    bool whole = is_whole(card, look);
    buf_printf(&line, "%s " BOLD "%s " NORMAL, card_sign(card), card->name);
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

/* Previews the end of a command's output, and the start of any other. */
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
        render_more(more, "earlier", look, out);
    /* A short error is wrapped rather than clipped, so that all of it shows. */
    bool folds = card->failed && shown.len < (size_t)look->width * PREVIEW_LINES && lines < 3;
    rows_fold(out, shown, (struct fold){ look->width, GUTTER, .clip = !folds });
    if (more && !tail)
        render_more(more, "more", look, out);
}

static bool is_listed(const struct card *child, const struct look *look) {
    return !child->withdrawn && child->kind != CARD_USER &&
           (child->kind != CARD_THINKING || look->thinking);
}

static void render_child(const struct card *child, const struct look *look, struct rows *out) {
    auto_buf struct buf line = { 0 };
    size_t most = (size_t)look->width * 4;
    if (child->kind == CARD_TOOL) {
        buf_printf(&line, "%s " MUTED "%s ", card_sign(child), child->name);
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
    /* A subagent's last reply is shown as its result. */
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
                SPAN_ARG(profile), card_sign(card), buf_str(&facts));
    render_output(card, look, out);
}

static void render_call(const struct card *card, const struct look *look, struct rows *out) {
    if (card_is_subagent(card)) {
        render_subagent(card, look, out);
        return;
    }
    render_title(card, look, out);
    bool whole = is_whole(card, look);
    if (card->diff.len) {
        struct diff_size size = diff_measure(buf_span(&card->diff));
        size_t most = whole                                             ? SIZE_MAX
                      : size.creates && size.added > NEW_FILE_LINES + 1 ? NEW_FILE_LINES
                                                                        : DIFF_LINES;
        size_t more = diff_render(buf_span(&card->diff), look->width, size.files > 1, most, out);
        if (more)
            render_more(more, "more", look, out);
    } else if (whole || !is_counted(card)) {
        render_output(card, look, out);
    }
}

/* Appends, tool by tool, what the calls that have not failed are about, or only how many they are.
 */
static void add_survey(struct buf *out, const struct cards *calls, bool counted) {
    static const char *const tools[][2] = {
        { "read", "file" }, { "grep", "pattern" }, { "find", "pattern" }, { "ls", "folder" }
    };
    for (size_t t = 0; t < COUNT_OF(tools); t++) {
        auto_buf struct buf subjects = { 0 };
        size_t count = 0;
        for (size_t i = 0; i < calls->count; i++) {
            if (calls->all[i]->failed || strcmp(calls->all[i]->name, tools[t][0]) != 0)
                continue;
            buf_puts(&subjects, count++ ? MUTED ", " NORMAL : "");
            text_line(&subjects, utf8_head(buf_span(&calls->all[i]->title), SUBJECT_BYTES));
        }
        if (count == 0)
            continue;
        buf_printf(out, "%s" BOLD "%s " NORMAL, out->len ? MUTED " · " : "", tools[t][0]);
        if (counted && count > 1)
            buf_printf(out, "%zu %ss", count, tools[t][1]);
        else
            buf_add(out, buf_span(&subjects));
    }
}

/* One row, and below it the calls that failed. */
static void render_survey(const struct card *card, const struct look *look, struct rows *out) {
    const struct cards *calls = &card->children;
    struct look inner = *look;
    inner.expanded = is_whole(card, look);
    bool apart = inner.expanded || calls->count == 1, running = false;
    for (size_t i = 0; i < calls->count; i++)
        running = running || !calls->all[i]->done;
    auto_buf struct buf line = { 0 };
    add_survey(&line, calls, false);
    if (text_width(buf_span(&line)) + 2 > look->width) {
        buf_resize(&line, 0);
        add_survey(&line, calls, true);
    }
    if (!apart && line.len)
        rows_printf(out, look->width, "%s %s", running ? ACCENT "●" : GOOD "✓", line.data);
    for (size_t i = 0; i < calls->count; i++)
        if (apart || calls->all[i]->failed)
            render_call(calls->all[i], &inner, out);
}

enum { MARGIN = 2, PROMPT_ROWS = 20, SUMMARY_ROWS = 12 };

static void render_user(const struct card *card, const struct look *look, struct rows *out) {
    struct span text = span_trim(buf_span(&card->text));
    if (card->name && strcmp(card->name, "agent-loop") == 0)
        rows_printf(out, look->width, FAINT "┃ " MUTED "said to the model for you");
    else if (card->name)
        rows_printf(out, look->width, FAINT "┃ " MUTED "from %s", card->name);
    bool whole = look->expanded || card->expanded;
    struct span head = whole ? text : utf8_head(text, (size_t)look->width * PROMPT_ROWS * 4);
    const char *bar = card->name ? FAINT "┃ " MUTED : ACCENT "┃ " BOLD;
    size_t most = out->count + PROMPT_ROWS;
    auto_buf struct buf tinted = { 0 };
    text_tint(&tinted, span_of(bar), card->name ? TINT_NONE : TINT_BLOCK);
    rows_fold(out, head, (struct fold){ look->width, tinted.data });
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
        render_more(more, "more", look, out);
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
    [CARD_TOOL] = { render_call },
    [CARD_SURVEY] = { render_survey },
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
    if (card->kind == CARD_SURVEY && !card->local)
        return !look->events;
    if (card->kind == CARD_TOOL && !card->local) /* the list stands for a todo call */
        return !look->events || (strcmp(card->name, "todo") == 0 && !card->failed);
    return card->withdrawn || (card->kind == CARD_THINKING && !look->thinking);
}

static void update_markdown(struct card *card, const struct look *look) {
    struct drawn *drawn = &card->drawn;
    struct block_look block = { look->width, MARGIN, card->kind == CARD_THINKING ? ASIDE : NULL };
    /* Makes the first block start with an empty row, as later ones do. */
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
    buf_free(&card->drawn.lines);
    card->drawn = (struct drawn){ 0 };
}
