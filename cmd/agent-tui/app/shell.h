/* shell.h: a !command, which runs as the user and not as a tool. */
#pragma once

#include "cards/cards.h"
#include "io/waits.h"
#include "proc/proc.h"

/* Starts as { 0 }. */
struct shell {
    struct proc *child; /* or NULL */
    struct card *card;  /* lent by the list */
    struct buf partial; /* the start of a character */
    char *command;
    bool shared; /* the model is to be told of it; set it after the start */
    bool stopped;
    bool readable, exited; /* what the last wait found */
};

int shell_start(struct shell *s, struct span command, struct cards *list, int64_t now,
                struct error *err);
void shell_watch(struct shell *s, struct waits *w);
/* When a shared command ends, appends a tell record to commands and returns true. */
bool shell_serve(struct shell *s, int64_t now, struct buf *commands);
/* Interrupts it, or kills it the second time. False if none is running. */
bool shell_stop(struct shell *s);
void shell_free(struct shell *s);
/* Whether typed text is for the shell: it starts with "!", but not as a Markdown image does. */
bool shell_takes(struct span text);
