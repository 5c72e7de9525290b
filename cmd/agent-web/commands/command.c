#include "commands/command.h"

#include <ctype.h>
#include <errno.h>

#include "base/limits.h"
#include "base/mem.h"
#include "io/fd.h"
#include "io/file.h"
#include "store/beneath.h"
#include "store/inbox.h"
#include "store/state.h"
#include "text/encode.h"

struct command_flags flags;
const char *const wait_types[] = { "choice", "panel", "any", NULL };

int command_require(const char *value, const char *flag, struct error *err) {
    return value && *value ? 0 : fail(err, ERR_USAGE, "give %s; see --help", flag);
}

int command_open(struct store *s, enum store_mode mode, jv *state, struct error *err) {
    if (store_open(s, flags.project, flags.session, mode, err) < 0)
        return -1;
    return state ? state_load(s, state, err) : 0;
}

int command_read_file(struct buf *bytes, struct error *err) {
    if (command_require(flags.file, "--file", err) < 0)
        return -1;
    if (strcmp(flags.file, "-") != 0)
        return file_read(flags.file, LIMIT_HTTP_BODY, bytes, err);
    if (fd_read_all(STDIN_FILENO, LIMIT_HTTP_BODY, bytes, err) < 0)
        return fail_context(err, "cannot read stdin");
    return 0;
}

/* The first colon, unless it lies within a time, an address or the like. */
static const char *separating_colon(const char *text) {
    const char *at = strchr(text, ':');
    if (!at || at == text || at[1] == ' ')
        return at;
    bool in_time = isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[1]);
    return in_time || at[1] == ':' || span_starts(span_of(at), "://") ? NULL : at;
}

bool command_split(const char *text, struct span *left, struct span *right) {
    const char *at = strchr(text, '=') ? strchr(text, '=') : separating_colon(text);
    *left = span_trim(at ? span_between(text, at) : span_of(text));
    *right = span_trim(span_of(at ? at + 1 : text));
    return at;
}

void command_describe(jv *state, jv leading) {
    if (flags.title) {
        state_set(state, "title", flags.title);
        json_set(state, "lesson_heading", jv_invalid());
        json_set(state, "title_before_choice", jv_invalid());
    }
    for (size_t i = 0; i < json_length(flags.context); i++) {
        struct span label, value;
        bool labelled = command_split(json_str_at(flags.context, i), &label, &value);
        json_push(&leading, state_item(labelled ? label : span_of("Context"), value));
    }
    if (json_length(leading))
        json_set(state, "context", leading);
    else
        jv_free(leading);
}

int command_publish(const struct store *s, jv *state, const char *id, struct span html, jv *result,
                    struct error *err) {
    auto_mem char *panel = mem_format("panels/%s.html", id);
    if (beneath_make_folder(s->folder, "panels", err) < 0 ||
        beneath_swap(s->folder, panel, html, err) < 0)
        return fail_context(err, "in '%s'", s->session_path);
    if (!flags.no_activate) {
        state_show(state, panel);
        life_withdraw(state, &input_panel);
        life_forget(state, &input_panel);
        life_forget(state, &input_choice);
    }
    state_set(result, "panel", panel);
    json_set(result, "path", jv_string_fmt("%s/%s", s->session_path, panel));
    return 0;
}

int command_await(const struct store *s, jv *state, const char *id, const char *type, jv *result,
                  struct error *err) {
    if (type && strcmp(type, "choice") != 0) {
        if (inbox_obsolete(s, &input_panel, id, "published again", err) < 0)
            return -1;
        life_open(state, &input_panel, id);
    }
    jv wait = jv_object();
    state_set(&wait, "id", id);
    state_set(&wait, "type", type);
    state_set(state, "status", STATE_WAITING);
    state_set(result, "status", STATE_WAITING);
    state_set(result, "command_status", "ok");
    state_set(result, "state_status", STATE_WAITING);
    json_set(result, "wait_required", jv_true());
    json_set(result, "wait", wait);
    json_set(result, "next_command", type ? command_wait_line(id, type) : jv_null());
    return 0;
}

int command_check_input_id(const char *id, struct error *err) {
    if (id && !store_valid_id(id))
        return fail(err, ERR_INPUT, "'%s' cannot name an input; use letters, digits, '_' and '-'",
                    id);
    return 0;
}

int command_await_flagged(const struct store *s, jv *state, jv *result, struct error *err) {
    const char *type = flags.wait_type ? flags.wait_type : "panel";
    return flags.wait_id ? command_await(s, state, flags.wait_id, type, result, err) : 0;
}

jv command_line(const char *const words[]) {
    auto_buf struct buf line = { 0 };
    shell_add_word(&line, program_invocation_name);
    for (; *words; words++)
        shell_add_word(&line, *words);
    const char *const kept[][2] = { { "--project", flags.project },
                                    { "--session", flags.session } };
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        if (kept[i][1]) {
            shell_add_word(&line, kept[i][0]);
            shell_add_word(&line, kept[i][1]);
        }
    }
    return json_of_text(buf_span(&line));
}

jv command_wait_line(const char *id, const char *type) {
    bool usual = !strcmp(type, "choice");
    return command_line(
        (const char *[]){ "wait", "--id", id, usual ? NULL : "--type", type, NULL });
}

jv command_result(void) {
    return jv_object_set(jv_object(), jv_string("status"), jv_string("ok"));
}

void command_locate(jv *result, const struct store *s) {
    state_set(result, "project_root", s->project);
    state_set(result, "agent_web_dir", s->path);
}

int command_finish(struct store *s, jv result, struct error *err) {
    store_close(s);
    auto_jv jv text = jv_dump_string(jv_copy(result), JV_PRINT_INDENT_FLAGS(2));
    text = jv_string_append_str(text, "\n");
    return fd_write(STDOUT_FILENO, json_span(text), err);
}
