/* The commands that change one setting, for this run or for good. */
#include "config/settings.h"
#include "app/bindings.h"
#include "base/mem.h"
#include "commands/commands.h"

/* For this run only. */
static bool set_text(struct app *a, const char *name, const char *text) {
    struct error err;
    jv value;
    if (key_parse(key_find(name), text, &value, &err) < 0) {
        app_complain(a, "%s: %s", name, err.message);
        return false;
    }
    app_set(a, name, value);
    return true;
}

static void set_model(struct app *a, const char *name) {
    if (*name)
        set_text(a, "model", name);
}

static void open_models(struct app *a) {
    picker_open(a, "Model", set_model);
    a->picker.takes_text = true;
}

static void take_models(struct app *a, struct record models, const char *words) {
    (void)words;
    if (!a->view->keyboard)
        open_models(a);
    struct menu *menu = &a->picker.menu;
    if (a->picker.choose != set_model || menu->count)
        return;
    a->picker.sample = NULL;
    auto_mem char *error = raw_dup(record_get(models, "error"));
    if (error)
        app_complain(a, "%s", error);
    for (struct raw_walk w = raw_walk(record_get(models, "models")); raw_next(&w);) {
        auto_mem char *id = text_of_raw(raw_get(w.value, "id"));
        int64_t window = raw_int(raw_get(w.value, "context_window"), 0);
        auto_mem char *detail = mem_format("%s tokens", text_count(window).text);
        menu_add(menu, id, window ? detail : NULL, id);
    }
    picker_filter(a, NULL);
    if (a->picker.filter.text.len == 0)
        menu_select(menu, a->chat.model);
}

/* The list may be long in coming, and a picker that opened then would take keys meant for a
 * message. */
void command_model(struct app *a, const char *words) {
    set_model(a, words);
    if (*words)
        return;
    if (a->view->keyboard) {
        open_models(a);
        a->picker.sample = MUTED "The list is on its way; or type a name.";
    }
    record_bare(app_commands(a), "list_models");
    awaited_add(a, "models", take_models, "");
}

void command_profile(struct app *a, const char *words) {
    auto_jv jv profiles = profile_all(a->setup.settings);
    auto_jv jv wanted = json_get(profiles, words);
    if (jv_is_valid(wanted)) {
        set_text(a, "profile", words);
        return;
    }
    if (*words)
        app_complain(a, "there is no profile '%s'", words);
    auto_buf struct buf text = { 0 };
    buf_printf(&text, BOLD "Profile %s" MUTED " · session %s\n",
               a->chat.profile ? a->chat.profile : "default",
               a->chat.session_id ? a->chat.session_id : "not open yet");
    for (struct json_walk w = json_walk(profiles); json_next(&w);)
        report_row(&text, 12, w.key, json_str(w.value, "description"));
    app_note(a, "%s", text.data);
}

static const struct mode {
    const char *name, *setting, *value, *help;
} modes[] = {
    { "ask", "permission_mode", "ask", "ask before every change" },
    { "accept-edits", "permission_mode", "accept-edits",
      "ask, but not about edits in the workspace" },
    { "plan", "permission_mode", "plan", "only read, and propose a plan" },
    { "auto", "permission_mode", "auto", "ask only where a rule or the sandbox calls for it" },
    { "read-only", "sandbox", "read-only", "tools cannot change the workspace" },
    { "workspace", "sandbox", "workspace", "tools can change the workspace, and little else" },
    { "unconfined", "sandbox", "off", "tools can do all that you can" },
};

void command_permissions(struct app *a, const char *words) {
    for (const struct mode *m = modes; m < modes + COUNT_OF(modes); m++) {
        if (strcmp(words, m->name) != 0)
            continue;
        if (strcmp(words, "plan") == 0)
            app_set_mode(a, MODE_PLAN);
        else
            set_text(a, m->setting, m->value);
        return;
    }
    struct menu *menu = picker_open(a, "Permissions", command_permissions);
    for (const struct mode *m = modes; m < modes + COUNT_OF(modes); m++)
        menu_add(menu, m->name, m->help, m->name);
    picker_filter(a, words);
}

static void preview_theme(struct app *a, const char *name) {
    if (!name) {
        app_apply_settings(a);
    } else if (a->view->styled) {
        a->frame.palette.theme = theme_named(name);
        a->frame.stale = true;
    }
}

static void save_theme(struct app *a, const char *name) {
    if (app_save(a, "theme", name))
        app_note(a, MUTED "The theme is %s.", settings_str(a->setup.settings, "theme"));
}

void command_themes(struct app *a, const char *words) {
    if (*words) {
        save_theme(a, words);
        return;
    }
    struct menu *menu = picker_open(a, "Theme", save_theme);
    for (const struct theme *t = themes; t->name; t++)
        menu_add(menu, t->name, t->help, t->name);
    a->picker.preview = preview_theme;
    a->picker.sample =
        NORMAL "text " MUTED "aside " ACCENT "accent " KEYWORD "if " CALLED "call" NORMAL "(" STRING
               "\"text\"" NORMAL ", " NUMBER "42" NORMAL ") " ADDED "+added" NORMAL " " REMOVED
               "-removed" NORMAL " " WARN "warning";
    picker_filter(a, "");
    menu_select(menu, a->frame.palette.theme ? a->frame.palette.theme->name : NULL);
}

void command_mouse(struct app *a, const char *words) {
    if (!*words || app_save(a, "mouse", words))
        app_note(a, MUTED "The mouse is %s in the full-screen view.",
                 settings_true(a->setup.settings, "mouse") ? "on" : "off");
}

void command_thinking(struct app *a, const char *words) {
    if (*words) {
        set_text(a, "thinking", words);
        return;
    }
    app_set(a, "hide_thinking", jv_bool(a->look.thinking));
    app_note(a, MUTED "Reasoning is %s.", a->look.thinking ? "shown" : "hidden");
}

void command_plan(struct app *a, const char *words) {
    bool leaves = !*words && app_mode(a) == MODE_PLAN;
    if (leaves)
        set_text(a, "permission_mode", a->mode_before_plan ? a->mode_before_plan : "ask");
    else
        app_set_mode(a, MODE_PLAN);
    if (*words)
        app_say(a, span_of(words), SAY_NOW);
    else
        app_note(a, MUTED "%s",
                 leaves ? "Plan mode is off."
                        : "Plan mode is on: nothing changes until you approve a plan.");
}

void command_until(struct app *a, const char *words) {
    auto_buf struct buf shown = { 0 };
    text_line(&shown, span_of(words));
    app_set(a, "until", jv_string(words));
    if (*words)
        app_note(a, MUTED "Each run now goes on until " NORMAL "%s" MUTED " succeeds.", shown.data);
    else
        app_note(a, MUTED "Runs now end when the model stops.");
}

void command_reload(struct app *a, const char *words) {
    (void)words;
    struct error err;
    if (setup_reload(&a->setup, &err) < 0) {
        app_complain(a, "%s", err.message);
        return;
    }
    app_apply_settings(a);
    record_bare(app_commands(a), "reload");
    app_note(a, MUTED "Reloaded the config, context files, skills, hooks and plugins.");
}

/* The pickers that edit the user's config: of any setting, and of the keys. */

/* The value as it would be typed. The caller owns it. */
static char *typed_value(const struct app *a, const char *name) {
    auto_jv jv value = settings_get(a->setup.settings, name);
    if (!jv_is_valid(value))
        return mem_strdup("");
    auto_jv jv text = json_text(value);
    return mem_strdup(jv_string_value(text));
}

static void open_settings(struct app *a, const char *selected);

static void save_value(struct app *a, const char *text) {
    auto_mem char *name = take_mem(&a->picker.subject);
    if (app_save(a, name, *text ? text : NULL))
        open_settings(a, name);
}

static void choose_setting(struct app *a, const char *name) {
    const struct key *key = key_find(name);
    auto_mem char *now = typed_value(a, name);
    auto_mem char *title = mem_format("%s: %s", name, key->help);
    struct menu *menu = picker_open(a, title, save_value);
    a->picker.subject = mem_strdup(name);
    static const char *const truths[] = { "true", "false", NULL };
    const char *const *choices = key->type == KEY_BOOL ? truths : key->choices;
    for (const char *const *choice = choices; choice && *choice; choice++)
        menu_add(menu, *choice, NULL, *choice);
    if (choices)
        menu_add(menu, "(default)", key->fallback, "");
    a->picker.takes_text = !choices;
    picker_filter(a, choices ? "" : now);
    menu_select(menu, now);
}

/* Lists and maps are left to the file. */
static void offer_settings(struct app *a, const struct key *table, const char *prefix) {
    for (const struct key *key = table; key->name; key++) {
        auto_mem char *name = mem_format("%s%s", prefix, key->name);
        auto_mem char *inner = mem_format("%s.", name);
        if (key->scope == KEY_RUN || key->retired)
            continue;
        if (key->type == KEY_GROUP)
            offer_settings(a, key->members, inner);
        if (key->type > KEY_NUMBER)
            continue;
        auto_mem char *value = typed_value(a, name);
        menu_add(&a->picker.menu, name, *value ? value : "(not set)", name);
    }
}

static void open_settings(struct app *a, const char *selected) {
    struct menu *menu = picker_open(a, "Settings", choose_setting);
    for (const struct key *const *table = key_tables; *table; table++)
        offer_settings(a, *table, "");
    picker_filter(a, "");
    menu_select(menu, selected);
}

void command_settings(struct app *a, const char *words) {
    (void)words;
    open_settings(a, NULL);
}

static void save_key(struct app *a, const char *key) {
    auto_mem char *action = take_mem(&a->picker.subject);
    auto_mem char *name = mem_format("keybindings.%s", action);
    auto_buf struct buf spelled = { 0 };
    bool resets = strcmp(key, "backspace") == 0;
    if (!keys_spell(&spelled, span_of(key)) || spelled.len == 1 || strchr(key, ','))
        app_complain(a, "'%s' cannot be bound here; hold ctrl or alt, or use a function key", key);
    else if (app_save(a, name, resets ? NULL : spelled.data))
        app_note(a, MUTED "%s is on %s.", action, resets ? "its default keys" : spelled.data);
}

static void choose_action(struct app *a, const char *action) {
    auto_mem char *title = mem_format("The key for %s; backspace for its default", action);
    picker_open(a, title, save_key);
    a->picker.subject = mem_strdup(action);
    a->picker.captures = a->picker.takes_text = true;
}

void command_keybindings(struct app *a, const char *words) {
    struct menu *menu = picker_open(a, "Key bindings", choose_action);
    for (const struct action *action = actions; action->name; action++) {
        auto_buf struct buf detail = { 0 };
        bindings_list(&a->bindings, action, &detail);
        buf_printf(&detail, "%s · %s", detail.len ? "" : "no key", action->help);
        menu_add(menu, action->name, detail.data, action->name);
    }
    picker_filter(a, words);
}
