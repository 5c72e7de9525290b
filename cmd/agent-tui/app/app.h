/* app.h: everything that the program holds. Events change chat, keys change the rest, and a view
 * turns it all into bytes for the terminal. */
#pragma once

#include "app/bindings.h"
#include "app/dialog.h"
#include "app/picker.h"
#include "app/screen.h"
#include "app/shell.h"
#include "app/view.h"
#include "cards/render.h"
#include "chat/chat.h"
#include "config/setup.h"
#include "draw/frame.h"
#include "edit/sent.h"
#include "edit/vi.h"
#include "link/link.h"
#include "proc/capture.h"
#include "record/record.h"
#include "terminal/tty.h"

struct app;

/* words is what the command gave to awaited_add(). */
typedef void awaited_take(struct app *a, struct record answer, const char *words);

/* The commands that have asked the supervisor something, and go on when it answers. */
struct awaited {
    struct wait {
        const char *type;
        awaited_take *take;
        char *words;
    } * all;
    size_t count;
    struct buf past; /* the records so far, a line each, while a history_end is awaited */
};

/* The commands or files that match what is being typed, just above the editor. */
struct hints {
    struct menu *shown; /* one of the two below, or NULL */
    struct menu commands, files;
    struct buf word; /* that they are for, with its / or @ */
    bool dismissed;
    size_t listed;          /* how many of the commands stay from key to key; aliases follow them */
    struct capture listing; /* of the files; it runs each time that an @ word is begun */
};

struct app {
    struct setup setup;
    struct link *loop; /* where events come from */
    struct chat chat;
    char *branch; /* or NULL */
    enum { STAYING, QUITTING, DETACHING } leaving;
    bool hurried; /* a signal has asked us to end */

    const struct view *view;
    struct look look;
    struct frame frame;
    int width, height;
    struct terminal terminal;
    struct tty tty;
    struct attention attention;
    struct buf out; /* for the terminal */
    struct output output;
    size_t written;      /* the views that write each card once have written all before this one */
    size_t unbroken;     /* no other program has written to the terminal since this card */
    int64_t narrowed_at; /* when the window last was, until the view has dealt with that; or 0 */
    struct scroll scroll;
    struct plain_view plain;

    struct editor editor;
    struct vi vi;
    bool warmed;          /* the supervisor has been told that a message is being written */
    struct rows deferred; /* the raw texts that were sent to wait for the end of the run */
    struct sent sent;
    struct bindings bindings;
    struct hints hints;
    struct picker picker;
    struct dialog dialog;
    struct shell shell;
    int64_t escaped_at;
    size_t unfolded; /* the card that was last shown in full, plus one; or 0 */
    struct awaited awaited;
    enum permission_mode mode_last_told;
    const char *mode_before_plan; /* static; NULL if it began in plan mode */
    bool has_keyboard;            /* messages are typed, so tools may read the paths in them */
};

/* Where commands for the supervisor are appended. */
static inline struct buf *app_commands(struct app *a) {
    return &a->loop->out.data;
}

/* Whether all that was asked for has been done. */
static inline bool app_is_idle(const struct app *a) {
    return a->chat.ready && !chat_busy(&a->chat) && !a->chat.loading && !a->shell.child &&
           a->awaited.count == 0;
}

/* Whether the editor holds a message that could wait for the run's end. */
static inline bool app_may_queue(const struct app *a) {
    return chat_busy(&a->chat) && a->editor.text.len && !a->hints.word.len &&
           !a->chat.questions.count && !strchr("!/", a->editor.text.data[0]);
}

/* Shows styled text at once. Foreign text must have been through text.h. */
__attribute__((format(printf, 2, 3))) void app_note(struct app *a, const char *format, ...);
/* Shows any text as an error. */
__attribute__((format(printf, 2, 3))) void app_complain(struct app *a, const char *format, ...);

enum saying { SAY_NOW, SAY_AFTER_RUN };

/* Sends a message. SAY_NOW starts a run, or steers the one under way. */
void app_say(struct app *a, struct span text, enum saying how);
/* Stops the local command if one runs, else the run. False if there was nothing to stop. */
bool app_stop(struct app *a);
/* Changes a top-level setting for this run, here and in the supervisor. Takes value. */
void app_set(struct app *a, const char *name, jv value);
/* The permission mode as it was last set, here or by the supervisor. */
enum permission_mode app_mode(struct app *a);
void app_set_mode(struct app *a, enum permission_mode mode);
/* Saves a setting, given as it would be typed or NULL, and puts it in force. Says if it fails. */
bool app_save(struct app *a, const char *name, const char *text);
/* Whether text may go to disk as it was typed: not if a hook might have redacted it. */
bool app_may_save_typed(const struct app *a);
/* Whether the user has left the colours to us. */
bool app_theme_is_open(const struct app *a);
/* Makes the look and the keys follow the settings. */
void app_apply_settings(struct app *a);
/* Lets go of the cards that no view will show again. Call it after a paint. */
void app_forget_old(struct app *a);
void app_find_branch(struct app *a);
void app_free(struct app *a);

/* Has take() called with the next record of that type, which is static. */
void awaited_add(struct app *a, const char *type, awaited_take *take, const char *words);
/* Stops waiting for records of that type. */
void awaited_drop(struct app *a, const char *type);
/* False if no command waits for this record. */
bool awaited_serve(struct app *a, struct record r);
