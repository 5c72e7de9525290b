/* The pickers that edit the user's config: of any setting, and of the keys. */
#include "base/mem.h"
#include "commands/commands.h"
#include "input/actions.h"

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
