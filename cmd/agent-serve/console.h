/* console.h: stdin and the signals that end a program, served by the loop of http.h. */
#pragma once

#include "http/http.h"
#include "io/lines.h"

/* Fill in the first five, and keep it in place until console_close(). */
struct console {
    struct http *http;
    void (*line)(void *context, struct span line); /* NULL: stdin is not read */
    void (*settled)(void *context);                /* after each read; see in.ended */
    void (*signalled)(void *context, int number);
    void *context;
    struct lines in;
    struct http_watch input, signals;
};

int console_open(struct console *c, struct error *err);
void console_close(struct console *c);
