#include "draw/theme.h"

#define FG(n) "38;5;" #n
#define ON(n, back) "38;5;" #n ";48;5;" #back

const struct theme themes[] = {
    { "terminal",
      "the terminal's own sixteen colours",
      { NULL, "2", "2", "36", "32", "31", "33", "36", "35", "32", "33", "94", "32", "31" } },
    { "dark",
      "soft colours for a dark background",
      { NULL, FG(246), FG(240), FG(110), FG(108), FG(174), FG(179), FG(152), FG(140), FG(144),
        FG(180), FG(110), FG(114), FG(210) } },
    { "light",
      "deep colours for a light background",
      { NULL, FG(242), FG(249), FG(25), FG(28), FG(124), FG(130), FG(24), FG(90), FG(22), FG(130),
        FG(25), ON(22, 194), ON(88, 224) } },
    { "ember",
      "warm colours for a dark background",
      { NULL, FG(245), FG(239), FG(215), FG(142), FG(167), FG(214), FG(223), FG(173), FG(142),
        FG(175), FG(109), FG(142), FG(167) } },
    { "mono", "no colour, only weight", { NULL, "2", "2", [5] = "1", [13] = "2" } },
    { 0 },
};

const struct theme *theme_named(const char *name) {
    for (const struct theme *t = themes; name && t->name; t++)
        if (strcmp(t->name, name) == 0)
            return t;
    return themes;
}

static void select_style(struct buf *out, const struct theme *theme, bool upright,
                         const char *mark) {
    static const char *const attributes[] = { ";1", ";3", ";4", ";9" };
    unsigned role = (unsigned)mark[1] - '@', bits = (unsigned)mark[2];
    if (upright && bits & ATTR_ITALIC)
        bits = (bits & ~(unsigned)ATTR_ITALIC) | (mark[1] == ASIDE[1] ? 0U : ATTR_UNDERLINE);
    buf_puts(out, "\x1b[0");
    for (unsigned bit = 0; bit < 4; bit++)
        if (bits & 1U << bit)
            buf_puts(out, attributes[bit]);
    if (role < ROLE_COUNT && theme->colours[role]) {
        buf_putc(out, ';');
        buf_puts(out, theme->colours[role]);
    }
    buf_putc(out, 'm');
}

void theme_paint(struct buf *out, const struct theme *theme, bool upright, struct span styled) {
    const char *wanted = NORMAL, *set = NORMAL;
    while (styled.len) {
        size_t size = style_mark(styled);
        if (size == STYLE_SIZE)
            wanted = styled.ptr;
        if (size == 0) {
            for (size = 1; size < styled.len && (unsigned char)styled.ptr[size] > CURSOR_MARK;)
                size++;
            if (theme && memcmp(wanted, set, STYLE_SIZE) != 0)
                select_style(out, theme, upright, set = wanted);
            buf_add(out, span_head(styled, size));
        }
        styled = span_skip(styled, size);
    }
    if (memcmp(set, NORMAL, STYLE_SIZE) != 0)
        buf_puts(out, "\x1b[0m");
}
