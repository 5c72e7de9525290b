#include "app/app.h"

#include <fcntl.h>

#include "app/screen.h"
#include "base/id.h"
#include "base/mem.h"
#include "config/edit.h"
#include "draw/text.h"
#include "io/paths.h"

enum { LONGEST = 4096, SHORT_HASH = 8 };

/* Without waiting, as a tool may have put a FIFO there. */
static bool read_line(const char *folder, const char *name, struct buf *out) {
    auto_mem char *path = paths_resolve(folder, name);
    auto_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    char bytes[LONGEST];
    ssize_t size = fd < 0 ? -1 : read(fd, bytes, sizeof bytes);
    if (size > 0)
        text_line(out, (struct span){ bytes, (size_t)size });
    return size > 0;
}

static bool read_head(const char *folder, struct buf *head) {
    auto_buf struct buf link = { 0 };
    if (read_line(folder, ".git/HEAD", head))
        return true;
    if (!read_line(folder, ".git", &link) || !span_starts(buf_span(&link), "gitdir: "))
        return false;
    auto_mem char *linked = paths_resolve(folder, link.data + strlen("gitdir: "));
    return read_line(linked, "HEAD", head);
}

/* A branch's name, or the start of a commit's. NULL outside a repository. The caller owns it. */
static char *branch_of(const char *folder) {
    static const char prefix[] = "ref: refs/heads/";
    auto_mem char *at = mem_strdup(folder);
    auto_buf struct buf head = { 0 };
    for (char *slash; *at && !read_head(at, &head); *slash = '\0')
        if (!(slash = strrchr(at, '/')))
            break;
    struct span line = buf_span(&head);
    if (span_starts(line, prefix))
        return span_dup(span_skip(line, strlen(prefix)));
    return line.len ? span_dup(span_head(line, SHORT_HASH)) : NULL;
}

enum { FEWEST_KEPT = 200 };

void app_note(struct app *a, const char *format, ...) {
    struct card *card = cards_add(&a->chat.cards, CARD_NOTE, span_of(""));
    card->local = true;
    va_list args;
    va_start(args, format);
    buf_vprintf(&card->text, format, args);
    va_end(args);
}

void app_complain(struct app *a, const char *format, ...) {
    auto_buf struct buf text = { 0 };
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    cards_add(&a->chat.cards, CARD_ERROR, buf_span(&text))->local = true;
}

void app_say(struct app *a, struct span text, enum saying how) {
    struct buf *out = app_commands(a);
    emit_record(out, "user");
    emit_text(out, "text", text);
    emit_str(out, "id", id_uuid().text);
    if (how != SAY_NOW)
        emit_bool(out, "after", true);
    if (a->has_keyboard)
        emit_bool(out, "keyboard", true);
    emit_end(out);
    if (chat_cut_off(&a->chat))
        app_note(a, "Your message will be sent when the server is back.");
    if (!chat_busy(&a->chat))
        rows_free(&a->deferred);
    if (how != SAY_NOW) {
        auto_buf struct buf raw = { 0 };
        emit_text(&raw, NULL, text);
        rows_add(&a->deferred, buf_span(&raw));
    }
    chat_expect(&a->chat, a->look.now);
    a->warmed = false;
    a->unfolded = 0;
}

bool app_stop(struct app *a) {
    if (shell_stop(&a->shell))
        return true;
    if (chat_busy(&a->chat))
        record_bare(app_commands(a), "cancel");
    return chat_busy(&a->chat);
}

void app_set(struct app *a, const char *name, jv value) {
    struct buf *out = app_commands(a);
    if (!key_in(keys_tui, span_of(name))) {
        emit_record(out, "set");
        emit_object(out, "settings");
        emit_jv(out, name, jv_is_valid(value) ? value : jv_null());
        emit_object_end(out);
        emit_end(out);
    }
    json_set(&a->setup.flags, name, jv_copy(value));
    json_set(&a->setup.settings, name, value);
    app_apply_settings(a);
}

/* A change takes effect between requests, so the status may be behind our own settings. */
enum permission_mode app_mode(struct app *a) {
    auto_jv jv access = json_of_raw(buf_span(&a->chat.access));
    enum permission_mode told = permission_mode_of(access);
    if (told != a->mode_last_told)
        json_set(&a->setup.settings, "permission_mode", jv_string(key_permission_modes[told]));
    a->mode_last_told = told;
    return permission_mode_of(a->setup.settings);
}

void app_set_mode(struct app *a, enum permission_mode mode) {
    if (app_mode(a) != MODE_PLAN)
        a->mode_before_plan = key_permission_modes[app_mode(a)];
    app_set(a, "permission_mode", jv_string(key_permission_modes[mode]));
}

bool app_save(struct app *a, const char *name, const char *text) {
    struct error err;
    jv value = jv_invalid();
    bool nested = strchr(name, '.') != NULL;
    if (edit_setting(name, text, &err) < 0 ||
        (text && !nested && key_parse(key_find(name), text, &value, &err) < 0)) {
        app_complain(a, "%s", err.message);
        return false;
    }
    /* As a flag, it wins over one that was given at the start. */
    if (!nested)
        app_set(a, name, value);
    if (nested || !text) {
        if (setup_reload(&a->setup, &err) < 0)
            app_complain(a, "%s", err.message);
        if (!key_in(keys_tui, (struct span){ name, strcspn(name, ".") }))
            record_bare(app_commands(a), "reload");
        app_apply_settings(a);
    }
    return true;
}

bool app_may_save_typed(const struct app *a) {
    jv settings = a->setup.settings;
    auto_jv jv input = settings_get(settings, "hooks.input");
    auto_jv jv start = settings_get(settings, "hooks.before_agent_start");
    return settings_true(settings, "save") &&
           (!settings_true(settings, "run_hooks") || json_length(input) + json_length(start) == 0);
}

bool app_theme_is_open(const struct app *a) {
    return !json_str(a->setup.settings, "theme") && span_of(getenv("NO_COLOR")).len == 0;
}

void app_apply_settings(struct app *a) {
    jv settings = a->setup.settings;
    const char *theme = json_str(settings, "theme");
    if (!theme)
        theme = !app_theme_is_open(a)                     ? "mono"
                : colour_is_light(a->terminal.background) ? "light"
                                                          : NULL;
    if (a->view->styled)
        a->frame.palette = (struct palette){ theme_named(theme), !a->terminal.italics,
                                             a->terminal.colours, a->terminal.background };
    a->frame.stale = true;
    a->look.thinking = !settings_true(settings, "hide_thinking");
    a->look.events = settings_true(settings, "show_events");
    a->look.version++;
    if (!settings_true(settings, "vi_keys"))
        vi_reset(&a->vi);
    a->chat.most_shown = (size_t)settings_count(settings, "max_visible_items");
    if (!a->view->keyboard)
        return;
    struct error err;
    auto_jv jv wanted = settings_get(settings, "keybindings");
    if (bindings_load(&a->bindings, wanted, &err) < 0)
        app_complain(a, "%s", err.message);
    a->look.more_key = bindings_first(&a->bindings, "expand_last_tool");
    screen_set_mouse(a);
}

static size_t less(size_t number, size_t by) {
    return number > by ? number - by : 0;
}

/* Keeps one card more than the full-screen view shows, so that the view can say there were others.
 */
void app_forget_old(struct app *a) {
    struct chat *c = &a->chat;
    size_t kept = c->most_shown > FEWEST_KEPT ? c->most_shown : FEWEST_KEPT;
    size_t count = c->most_shown ? less(c->cards.count, kept + 1) : 0;
    cards_advance(&c->cards);
    size_t finished = a->view == &view_full ? c->cards.open : a->written;
    count = count < finished ? count : finished;
    cards_drop(&c->cards, count);
    c->forgotten += less(count, c->first);
    size_t *const places[] = { &c->first, &a->written, &a->unbroken, &a->scroll.card };
    for (size_t i = 0; i < COUNT_OF(places); i++)
        *places[i] = less(*places[i], count);
    a->unfolded = a->unfolded ? less(a->unfolded - 1, count) + 1 : 0;
}

void app_find_branch(struct app *a) {
    free(a->branch);
    bool local = a->view->keyboard && !a->chat.connection;
    a->branch = local ? branch_of(a->chat.cwd ? a->chat.cwd : a->setup.cwd) : NULL;
}

static void hints_free(struct hints *h) {
    menu_free(&h->commands);
    menu_free(&h->files);
    buf_free(&h->word);
    capture_free(&h->listing);
}

static void awaited_free(struct awaited *w) {
    for (size_t i = 0; i < w->count; i++)
        free(w->all[i].words);
    free(w->all);
    buf_free(&w->past);
}

void app_free(struct app *a) {
    shell_free(&a->shell);
    a->picker.preview = NULL;
    picker_close(a);
    dialog_free(&a->dialog);
    hints_free(&a->hints);
    bindings_free(&a->bindings);
    sent_free(&a->sent);
    editor_free(&a->editor);
    vi_free(&a->vi);
    rows_free(&a->deferred);
    free(a->scroll.owners);
    frame_forget(&a->frame);
    chat_free(&a->chat);
    setup_free(&a->setup);
    buf_free(&a->out);
    output_free(&a->output);
    free(a->branch);
    free(a->attention.title);
    awaited_free(&a->awaited);
    buf_free(&a->plain.echoed);
}

void awaited_add(struct app *a, const char *type, awaited_take *take, const char *words) {
    struct awaited *w = &a->awaited;
    w->all = mem_grow(w->all, w->count, sizeof *w->all);
    w->all[w->count++] = (struct wait){ type, take, mem_strdup(words) };
}

void awaited_drop(struct app *a, const char *type) {
    struct awaited *w = &a->awaited;
    size_t kept = 0;
    for (size_t i = 0; i < w->count; i++)
        if (strcmp(w->all[i].type, type) == 0)
            free(w->all[i].words);
        else
            w->all[kept++] = w->all[i];
    w->count = kept;
}

bool awaited_serve(struct app *a, struct record r) {
    struct awaited *w = &a->awaited;
    bool is_past = record_is(r, "past");
    size_t i = 0;
    while (i < w->count && !span_is(is_past ? span_of("history_end") : r.type, w->all[i].type))
        i++;
    if (i == w->count)
        return false;
    if (is_past) {
        buf_add(&w->past, record_get(r, "record"));
        buf_putc(&w->past, '\n');
        return true;
    }
    struct wait done = w->all[i];
    memmove(w->all + i, w->all + i + 1, (--w->count - i) * sizeof *w->all);
    done.take(a, r, done.words);
    free(done.words);
    if (record_is(r, "history_end"))
        buf_free(&w->past);
    return true;
}
