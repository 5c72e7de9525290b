#include "draw/theme.h"

#define FG(n) "38;5;" #n

const struct theme themes[] = {
    { "terminal",
      "the terminal's own sixteen colours",
      { NULL, "2", "2", "36", "32", "31", "33", "36", "35", "32", "33", "94", "32", "31" },
      COLOUR_UNKNOWN },
    { "dark",
      "soft colours for a dark background",
      { NULL, FG(246), FG(240), FG(110), FG(108), FG(174), FG(179), FG(152), FG(176), FG(150),
        FG(180), FG(111), FG(114), FG(210) },
      COLOUR_NIGHT },
    { "light",
      "deep colours for a light background",
      { NULL, FG(242), FG(249), FG(25), FG(28), FG(124), FG(130), FG(24), FG(90), FG(22), FG(130),
        FG(25), FG(28), FG(124) },
      COLOUR_WHITE },
    { "ember",
      "warm colours for a dark background",
      { NULL, FG(245), FG(239), FG(215), FG(142), FG(167), FG(214), FG(223), FG(173), FG(142),
        FG(175), FG(109), FG(142), FG(167) },
      COLOUR_NIGHT },
    { "mono",
      "no colour, only weight",
      { NULL, "2", "2", [5] = "1", [13] = "2" },
      COLOUR_UNKNOWN,
      .untinted = true },
    { 0 },
};

const struct theme *theme_named(const char *name) {
    for (const struct theme *t = themes; name && t->name; t++)
        if (strcmp(t->name, name) == 0)
            return t;
    return themes;
}

/* A tint is some of a colour mixed into the background, or else one of the 256. The pairs are for
 * a dark background and a light one. */
static const struct {
    int32_t colour;
    int percent[2], nearest[2];
    const char *role; /* that stands in for it where there are no tints */
    unsigned attributes;
} tints[] = {
    [TINT_BLOCK] = { 0x8890a0, { 13, 11 }, { 235, 255 } },
    [TINT_ADDED] = { 0x2ea043, { 17, 13 }, { 22, 194 }, ADDED },
    [TINT_REMOVED] = { 0xf85149, { 16, 12 }, { 52, 224 }, REMOVED },
    [TINT_ADDED_WORD] = { 0x2ea043, { 42, 36 }, { 28, 157 }, ADDED, ATTR_UNDERLINE },
    [TINT_REMOVED_WORD] = { 0xf85149, { 40, 34 }, { 88, 217 }, REMOVED, ATTR_UNDERLINE },
};

static bool has_tints(const struct palette *p) {
    return p->theme && !p->theme->untinted && p->colours >= 256;
}

static int32_t background_of(const struct palette *p) {
    int32_t meant = p->theme->background;
    bool suits =
        meant == COLOUR_UNKNOWN || colour_is_light(meant) == colour_is_light(p->background);
    return p->background != COLOUR_UNKNOWN && suits ? p->background : meant;
}

static void add_tint(struct buf *out, const struct palette *p, enum tint tint) {
    int32_t under = background_of(p) == COLOUR_UNKNOWN ? COLOUR_NIGHT : background_of(p);
    bool light = colour_is_light(under);
    if (p->colours == 256) {
        buf_printf(out, ";48;5;%d", tints[tint].nearest[light]);
        return;
    }
    buf_puts(out, ";48;2");
    for (int shift = 16, percent = tints[tint].percent[light]; shift >= 0; shift -= 8) {
        int from = under >> shift & 0xff, to = tints[tint].colour >> shift & 0xff;
        buf_printf(out, ";%d", from + (to - from) * percent / 100);
    }
}

/* On an unknown background a tint is dark, so the text on it cannot be left to the terminal. */
static const char *colour_of(const struct palette *p, const char *mark, bool tinted) {
    size_t role = (size_t)(mark[1] - '@') % ROLE_COUNT;
    if (!tinted || background_of(p) != COLOUR_UNKNOWN)
        return p->theme->colours[role];
    return role ? theme_named("dark")->colours[role] : FG(253);
}

static void select_style(struct buf *out, const struct palette *p, const char *mark) {
    static const char *const attributes[] = { ";1", ";3", ";4", ";9" };
    enum tint tint = style_tint(mark);
    bool tinted = tint && has_tints(p);
    unsigned bits = (unsigned)mark[2] | (tinted ? 0U : tints[tint].attributes);
    if (p->upright && bits & ATTR_ITALIC)
        bits = (bits & ~(unsigned)ATTR_ITALIC) | (mark[1] == ASIDE[1] ? 0U : ATTR_UNDERLINE);
    buf_puts(out, "\x1b[0");
    for (unsigned bit = 0; bit < 4; bit++)
        if (bits & 1U << bit)
            buf_puts(out, attributes[bit]);
    const char *colour =
        colour_of(p, !tinted && tints[tint].role ? tints[tint].role : mark, tinted);
    if (colour) {
        buf_putc(out, ';');
        buf_puts(out, colour);
    }
    if (tinted)
        add_tint(out, p, tint);
    buf_putc(out, 'm');
}

void theme_paint(struct buf *out, const struct palette *p, bool tabs, struct span styled) {
    const char *wanted = NORMAL, *set = NORMAL;
    while (styled.len) {
        size_t size = style_mark(styled);
        if (size == STYLE_SIZE) {
            wanted = styled.ptr;
        } else if (size && tabs && span_starts(styled, TAB)) {
            buf_putc(out, '\t');
            size = strlen(TAB);
        } else if (size == 0) {
            for (size = 1; size < styled.len && (unsigned char)styled.ptr[size] > LAST_MARK;)
                size++;
            if (p->theme && memcmp(wanted, set, STYLE_SIZE) != 0)
                select_style(out, p, set = wanted);
            buf_add(out, span_head(styled, size));
        }
        styled = span_skip(styled, size);
    }
    if (memcmp(set, NORMAL, STYLE_SIZE) != 0)
        buf_puts(out, "\x1b[0m");
}

void theme_erase(struct buf *out, const struct palette *p, struct span styled) {
    enum tint tint = has_tints(p) ? text_last_tint(styled) : TINT_NONE;
    if (tint) {
        buf_puts(out, "\x1b[0");
        add_tint(out, p, tint);
        buf_putc(out, 'm');
    }
    buf_puts(out, tint ? "\x1b[K\x1b[0m" : "\x1b[K");
}
