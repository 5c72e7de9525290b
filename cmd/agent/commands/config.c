/* agent config: reads and saves settings, and says where each comes from. */
#include "base/mem.h"
#include "commands/commands.h"
#include "config/edit.h"
#include "config/settings.h"
#include "config/splice.h"
#include "config/yaml.h"
#include "io/fd.h"
#include "io/file.h"
#include "text/text.h"
#include "json/emit.h"

static bool in_project, as_json, with_defaults;

static int read_layers(const struct cli_args *args, struct layers *layers, struct error *err) {
    if (layers_read(".", args->flags, layers, err) < 0)
        return -1;
    if (layers->notice)
        cli_say("warning: %s", layers->notice);
    return 0;
}

static jv default_of(const struct key *key) {
    jv value = jv_invalid();
    if (key->fallback)
        key_parse(key, key->fallback, &value, &(struct error){ 0 });
    return value;
}

/* A list of plain values gives one a line, for a shell to read. */
static void add_value(struct buf *out, jv value, bool outermost) {
    if (json_is(value, JV_KIND_ARRAY) && outermost) {
        for (size_t i = 0; i < json_length(value); i++) {
            auto_jv jv element = json_at(value, i);
            add_value(out, element, false);
        }
        return;
    }
    if (json_is(value, JV_KIND_STRING))
        plain_add(out, json_span(value));
    else
        render_yaml(out, value);
    buf_putc(out, '\n');
}

static int get(const struct cli_args *args, struct error *err) {
    auto_layers struct layers layers = { 0 };
    auto_jv jv path = jv_invalid();
    const struct key *key = address_parse(args->words[0], &path, err);
    if (!key || read_layers(args, &layers, err) < 0)
        return -1;
    auto_jv jv settings = layers_merge(&layers);
    auto_jv jv value = address_get(settings, path);
    if (!jv_is_valid(value) && !jv_is_valid(value = default_of(key)))
        return fail(err, ERR_NOT_FOUND, "'%s' is not set, and has no default", args->words[0]);
    auto_buf struct buf out = { 0 };
    if (as_json) {
        emit_jv(&out, NULL, value);
        buf_putc(&out, '\n');
    } else {
        add_value(&out, value, true);
    }
    return fd_flush(STDOUT_FILENO, &out, err);
}

struct config_sources {
    struct layers layers;
    struct buf texts[LAYER_VARIABLES]; /* of the files */
    struct buf out;
};

static void add_origin(const struct config_sources *l, enum layer layer, jv path, struct buf *out) {
    const struct key *top = key_find(json_str_at(path, 0));
    buf_puts(out, out->len ? ", " : "");
    if (layer == LAYER_FLAGS) {
        buf_printf(out, "--%s", top->flag);
    } else if (layer == LAYER_VARIABLES) {
        buf_printf(out, "$%s", top->variable);
    } else {
        struct span text = buf_span(&l->texts[layer]);
        auto_mem char *file = layers_file(layer, l->layers.trust.project);
        auto_jv jv document = jv_invalid();
        yaml_read(text, file, NULL, &document, &(struct error){ 0 });
        auto_jv jv spelled = address_spelled(document, path);
        buf_printf(out, "%s:%zu", file, splice_line(text, spelled));
    }
}

/* The profile that decides a top-level setting, or NULL. It lies over the files, so it does even
 * where they agree with it. */
static const char *deciding_profile(const struct layers *l, const char *name, jv value) {
    auto_jv jv flag = json_get(l->values[LAYER_FLAGS], name);
    auto_jv jv variable = json_get(l->values[LAYER_VARIABLES], name);
    auto_jv jv all = profile_all(l->values[LAYER_USER]);
    struct chosen_profiles chosen = layers_profiles(l);
    const char *from_the_top[] = { chosen.projects, chosen.users };
    for (size_t i = 0; i < COUNT_OF(from_the_top); i++) {
        if (!from_the_top[i] || jv_is_valid(flag) || jv_is_valid(variable))
            continue;
        auto_jv jv profile = json_get(all, from_the_top[i]), given = json_get(profile, name);
        /* Of a list, a project's choice keeps only a part. */
        if (json_is(given, JV_KIND_ARRAY) ||
            (jv_is_valid(given) && jv_equal(jv_copy(given), jv_copy(value))))
            return from_the_top[i];
    }
    return NULL;
}

/* Every layer that a joined list draws on; else the last that gave this value. */
static void add_origins(const struct config_sources *l, const struct key *key, jv path, jv value,
                        struct buf *out) {
    const char *profile = deciding_profile(&l->layers, json_str_at(path, 0), value);
    if (profile) {
        buf_printf(out, "the profile '%s'", profile);
        return;
    }
    bool joined = key->type == KEY_LIST && !key->replaces;
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        auto_jv jv given = address_get(l->layers.values[layer], path);
        if (!jv_is_valid(given) || (!joined && !jv_equal(jv_copy(given), jv_copy(value))))
            continue;
        buf_resize(out, joined ? out->len : 0);
        add_origin(l, layer, path, out);
    }
    auto_jv jv claudes = address_get(l->layers.claude.settings, path);
    if (jv_is_valid(claudes) && (joined || !out->len))
        buf_printf(out, "%sClaude Code's files", out->len ? ", " : "");
}

static void add_row(struct config_sources *l, const struct key *key, jv path, jv value) {
    auto_buf struct buf origin = { 0 };
    auto_buf struct buf row = { 0 };
    auto_jv jv shown = jv_is_valid(value) ? jv_copy(value) : default_of(key);
    if (jv_is_valid(value))
        add_origins(l, key, path, value, &origin);
    else
        buf_puts(&origin, key->fallback ? "default" : "not set");
    for (size_t i = 0; i < json_length(path); i++)
        buf_printf(&row, "%s%s", i ? "." : "", json_str_at(path, i));
    if (as_json) {
        emit_record(&l->out, "setting");
        emit_str(&l->out, "name", buf_str(&row));
        emit_jv(&l->out, "value", shown);
        emit_str(&l->out, "origin", buf_str(&origin));
        emit_end(&l->out);
        return;
    }
    buf_puts(&row, ": ");
    if (jv_is_valid(shown))
        render_yaml(&row, shown);
    enum { COLUMN = 40 };
    buf_printf(&row, "%*s # %s\n", row.len < COLUMN ? (int)(COLUMN - row.len) : 1, "",
               buf_str(&origin));
    plain_add(&l->out, buf_span(&row));
}

static void list_table(struct config_sources *l, const struct key *table, jv path, jv values);

static void list_member(struct config_sources *l, const struct key *key, jv parent,
                        const char *name, jv values) {
    auto_jv jv path = jv_array_append(jv_copy(parent), jv_string(name));
    auto_jv jv value = json_get(values, name);
    if (key->type == KEY_GROUP) {
        list_table(l, key->members, path, value);
    } else if (key->type == KEY_MAP && json_length(value)) {
        for (struct json_walk w = json_walk(value); json_next(&w);)
            list_member(l, key->members, path, w.key, value);
    } else if (jv_is_valid(value) || with_defaults) {
        add_row(l, key, path, value);
    }
}

static void list_table(struct config_sources *l, const struct key *table, jv path, jv values) {
    for (; table->name; table++)
        if (table->scope != KEY_RUN && !table->retired)
            list_member(l, table, path, table->name, values);
}

static int show(const struct cli_args *args, struct error *err) {
    struct config_sources l = { 0 };
    if (read_layers(args, &l.layers, err) < 0)
        return -1;
    for (enum layer layer = 0; layer < COUNT_OF(l.texts); layer++) {
        auto_mem char *file = layers_file(layer, l.layers.trust.project);
        if (json_length(l.layers.values[layer]))
            file_read_text(file, &l.texts[layer], &(struct error){ 0 });
    }
    auto_jv jv settings = layers_merge(&l.layers);
    auto_jv jv root = jv_array();
    for (const struct key *const *table = key_tables; *table; table++)
        list_table(&l, *table, root, settings);
    for (enum layer layer = 0; layer < COUNT_OF(l.texts); layer++)
        buf_free(&l.texts[layer]);
    layers_free(&l.layers);
    auto_buf struct buf out = l.out;
    return fd_flush(STDOUT_FILENO, &out, err);
}

/* A project that was trusted stays so if the user's own change is the only one. */
static int save_in_project(jv changes, struct error *err) {
    auto_trust struct trust before = { 0 };
    auto_trust struct trust after = { 0 };
    if (trust_look(".", &before, err) < 0 ||
        edit_settings(LAYER_PROJECT, before.project, changes, err) < 0)
        return -1;
    if (before.state != TRUST_GRANTED && before.state != TRUST_NOTHING) {
        cli_say("saved, but this project is not trusted; review it, then run 'agent trust'");
        return 0;
    }
    if (trust_look(".", &after, err) < 0 || trust_survey(&after, err) < 0)
        return -1;
    jv expected = jv_is_valid(before.survey.files) ? jv_copy(before.survey.files) : jv_object();
    json_set(&expected, SURVEY_CONFIG, json_get(after.survey.files, SURVEY_CONFIG));
    return jv_equal(expected, jv_copy(after.survey.files)) ? trust_decide(&after, true, err) : 0;
}

/* Takes value. */
static int save(const char *name, jv value, struct error *err) {
    auto_jv jv changes = jv_object_set(jv_object(), jv_string(name), value);
    return in_project ? save_in_project(changes, err)
                      : edit_settings(LAYER_USER, NULL, changes, err);
}

static int set(const struct cli_args *args, struct error *err) {
    jv value;
    if (edit_value(args->words[0], (const char *const *)args->words + 1, &value, err) < 0)
        return -1;
    return save(args->words[0], value, err);
}

static int unset(const struct cli_args *args, struct error *err) {
    return save(args->words[0], jv_null(), err);
}

static int print_path(const struct cli_args *args, struct error *err) {
    (void)args;
    auto_mem char *folder = trust_project(".");
    auto_mem char *file = layers_file(in_project ? LAYER_PROJECT : LAYER_USER, folder);
    auto_mem char *line = mem_format("%s\n", file);
    return fd_write(STDOUT_FILENO, span_of(line), err);
}

static void offer_table(struct buf *words, const struct key *table, const char *prefix) {
    for (; table->name; table++) {
        auto_mem char *inner = mem_format("%s%s.", prefix, table->name);
        if (table->type == KEY_GROUP)
            offer_table(words, table->members, inner);
        else if (table->scope != KEY_RUN && !table->retired)
            buf_printf(words, "%s%s\n", prefix, table->name);
    }
}

static void offer_keys(struct buf *words) {
    for (const struct key *const *table = key_tables; *table; table++)
        offer_table(words, *table, "");
}

static const struct cli_option file_options[] = {
    { "project", "the project's file, and not your own", .on = &in_project },
    { 0 },
};

static const struct cli_option get_options[] = {
    { "json", "print JSON", .on = &as_json },
    { 0 },
};

static const struct cli_option show_options[] = {
    { "json", "print a record for each", .on = &as_json },
    { "all", "list those that nobody has set too", .on = &with_defaults },
    { 0 },
};

static const struct cli_command *const commands[] = {
    &(const struct cli_command){ "get", "KEY", "Print the value in force.", get, get_options,
                                 key_tables, .min_words = 1, .max_words = 1,
                                 .complete = offer_keys },
    &(const struct cli_command){ "set", "KEY VALUE...", "Save a setting.", set, file_options,
                                 .min_words = 2, .max_words = CLI_ANY, .complete = offer_keys },
    &(const struct cli_command){ "unset", "KEY", "Take a setting out of the file.", unset,
                                 file_options, .min_words = 1, .max_words = 1,
                                 .complete = offer_keys },
    &(const struct cli_command){ "show", NULL, "List the settings, and where each comes from.",
                                 show, show_options, key_tables },
    &(const struct cli_command){ "path", NULL, "Print the config file's path.", print_path,
                                 file_options },
    NULL,
};

const struct cli_command command_config = {
    .name = "config",
    .usage = "COMMAND",
    .help = "Read or save settings.",
    .commands = commands,
    .stands_alone = true,
};
