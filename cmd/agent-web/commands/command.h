/* command.h: the commands, and what they share. */
#pragma once

#include "cli/cli.h"
#include "store/store.h"

extern const struct cli_command command_init, command_serve, command_panel, command_learn,
    command_status, command_choice, command_wait, command_emit, command_clean, command_doctor,
    command_skill;

/* The flags that more than one command has. */
struct command_flags {
    const char *project, *session;
    const char *id, *file, *title, *wait_id, *wait_type;
    jv context;
    bool no_activate;
};

extern struct command_flags flags;
extern const char *const wait_types[];

/* Rows for tables of options. */
#define OPTION_TITLE                                                                               \
    { "title", "the page's title", .arg = "TEXT", .text = &flags.title }
#define OPTION_CONTEXT                                                                             \
    {                                                                                              \
        "context", "an item beside the panel; may be repeated", .arg = "LABEL=VALUE",              \
                                                                .list = &flags.context             \
    }
#define OPTION_NO_ACTIVATE                                                                         \
    { "no-activate", "store the panel without showing it", .on = &flags.no_activate }
#define OPTION_WAIT_ID                                                                             \
    { "wait-id", "await an input of this id", .arg = "ID", .text = &flags.wait_id }
#define OPTION_WAIT_TYPE                                                                           \
    {                                                                                              \
        "wait-type", "its type; panel by default", .arg = "TYPE", .text = &flags.wait_type,        \
                                                   .choices = wait_types                           \
    }

/* Fails, naming the flag, if value is NULL or empty. */
int command_require(const char *value, const char *flag, struct error *err);
/* Fails if a panel could not answer to that id. Accepts NULL. */
int command_check_input_id(const char *id, struct error *err);
/* Opens the store that the flags name and, unless state is NULL, loads its state. */
int command_open(struct store *s, enum store_mode mode, jv *state, struct error *err);
/* Appends the file that --file names, or stdin for "-". */
int command_read_file(struct buf *bytes, struct error *err);
/* Splits at the first '=', else at a ':' that separates, and trims. False if there is neither. */
bool command_split(const char *text, struct span *left, struct span *right);
/* Applies --title, and --context after the items in leading, which it takes. */
void command_describe(jv *state, jv leading);
/* Stores a panel, shows it unless --no-activate was given, and names it in the result. */
int command_publish(const struct store *s, jv *state, const char *id, struct span html, jv *result,
                    struct error *err);
/* Enters the waiting state, voids earlier answers, and tells the result how to wait. */
int command_await(const struct store *s, jv *state, const char *id, const char *type, jv *result,
                  struct error *err);
/* The same by --wait-id and --wait-type, if they were given. */
int command_await_flagged(const struct store *s, jv *state, jv *result, struct error *err);

/* These give values that the caller owns. A shell line that runs us with words, which end with
 * NULL, on the same project and session; the one that waits; and {"status":"ok"}. */
jv command_line(const char *const words[]);
jv command_wait_line(const char *id, const char *type);
jv command_result(void);
/* Adds project_root and agent_web_dir. */
void command_locate(jv *result, const struct store *s);
/* Closes the store, so that a slow reader holds up nobody, and prints the result, indented. */
int command_finish(struct store *s, jv result, struct error *err);
