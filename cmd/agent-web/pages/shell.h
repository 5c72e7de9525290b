/* shell.h: the files of the page that frames the panels. */
#pragma once

struct shell_file {
    const char *name, *text;
};

/* Ends with { 0 }. */
extern const struct shell_file shell_files[];
/* The colours and controls, which the built-in panels share. */
const char *shell_base_style(void);
