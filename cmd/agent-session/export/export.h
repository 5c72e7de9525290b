/* export.h: a whole conversation, for other programs or for people. */
#pragma once

#include "store/history.h"

/* Ends with NULL. */
extern const char *const export_formats[];

/* format is one of export_formats. */
int export_write(struct sink *out, const char *format, const struct head *head,
                 const struct history *h, struct error *err);

/* export.c decides what a document for people says, and a layout how it
 * looks. All text is decoded, lent, and from anyone at all. */

struct cover {
    struct span title;
    struct fact {
        const char *label;
        struct span value;
    } facts[8]; /* ends with a NULL label */
};

struct prompt {
    size_t turn;
    struct span who, when, text;
    struct span images; /* raw */
};

/* A tool call with its result. Either may be missing from a damaged session. */
struct step {
    struct span name;
    struct span subject; /* the command or path, on one line */
    struct span input;   /* all of the parameters, if subject does not say it all */
    struct span output, diff;
    struct span images;  /* raw */
    struct span verdict; /* empty if it went well */
};

struct layout {
    void (*begin)(struct buf *out, const struct cover *cover);
    void (*user)(struct buf *out, const struct prompt *prompt);
    /* Comes before the first thing that the model says in a turn. */
    void (*speaker)(struct buf *out, struct span model);
    void (*reply)(struct buf *out, struct span markdown);
    /* What is there for those who want it: thinking, a summary, a task list. */
    void (*aside)(struct buf *out, const char *label, struct span markdown);
    void (*step)(struct buf *out, const struct step *step);
    void (*remark)(struct buf *out, struct span text);
    const char *end;
};

extern const struct layout layout_html, layout_markdown;
