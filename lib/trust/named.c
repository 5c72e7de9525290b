#include "trust/named.h"

#include <ctype.h>

#include "base/mem.h"
#include "io/paths.h"
#include "trust/launchers.h"
#include "trust/sets.h"

enum { MAX_NESTING = 3 };

static const char *const inert[] = { "[",      "[[", "cp",  "echo", "grep",  "mkdir", "mv",
                                     "printf", "rm", "tee", "test", "touch", "wc" };
static const char *const preludes[] = { "!",    "{",  "command", "do",   "elif", "else",  "env",
                                        "exec", "if", "nohup",   "then", "time", "until", "while" };
static const char *const scripts[] = { ".awk", ".bash", ".cjs", ".js", ".lua", ".mjs", ".php",
                                       ".pl",  ".py",   ".rb",  ".sh", ".ts",  ".zsh" };

struct scan {
    const char *workspace, *start;
    jv files;
    int nesting;
    char *folder; /* where a cd has led */
    enum { AT_COMMAND, AT_OPERAND, AT_INERT, AT_FOLDER } at;
    bool redirected; /* the next word is written to */
    jv words;        /* of this simple command */
};

static bool is_among(const char *word, const char *const list[], size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(word, list[i]) == 0)
            return true;
    return false;
}

static void add_file(struct scan *s, const char *word, bool is_program) {
    const char *extension = strrchr(word, '.');
    is_program |= extension && is_among(extension, scripts, COUNT_OF(scripts));
    const char *const bases[] = { s->start, s->folder }; /* a cd may fail, or be in a subshell */
    for (size_t i = 0; i < COUNT_OF(bases) && bases[i]; i++) {
        auto_mem char *path = paths_resolve(bases[i], word + (strncmp(word, "./", 2) ? 0 : 2));
        if (!sets_is_one(path)) /* that is a glob of the shell's */
            json_set(&s->files, path, jv_bool(is_program || json_true(s->files, path)));
    }
}

static void end_command(struct scan *s) {
    auto_jv jv words = take_jv(&s->words);
    launchers_add(&s->files, words, s->start);
    if (s->folder)
        launchers_add(&s->files, words, s->folder);
    s->at = AT_COMMAND;
    s->redirected = false;
}

static void scan_line(struct scan *outer, const char *line);

static void take_word(struct scan *s, const char *word) {
    const char *equals = strchr(word, '=');
    if (!s->redirected && s->at != AT_INERT)
        json_push(&s->words, jv_string(word));
    if (s->redirected || s->at == AT_INERT || !*word) {
        s->redirected = false;
    } else if (s->at == AT_FOLDER) {
        char *next = paths_resolve(s->folder ? s->folder : s->start, word);
        free(s->folder);
        s->folder = next;
        s->at = AT_INERT;
    } else if (s->at == AT_COMMAND && !equals) {
        if (strchr(word, '/'))
            add_file(s, word, true);
        s->at = is_among(word, preludes, COUNT_OF(preludes)) ? AT_COMMAND
                : is_among(word, inert, COUNT_OF(inert))     ? AT_INERT
                : strcmp(word, "cd") == 0                    ? AT_FOLDER
                                                             : AT_OPERAND;
    } else {
        add_file(s, word, false);
        if (equals && equals[1])
            add_file(s, equals + 1, false);
        if (s->nesting < MAX_NESTING && strpbrk(word, " \t\n;"))
            scan_line(s, word); /* as for bash -c */
    }
}

/* p is just past a $. Returns what follows the variable. */
static const char *expand(const struct scan *s, const char *p, struct buf *word) {
    bool braced = *p == '{';
    const char *start = p + braced, *end = start;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    auto_mem char *name = span_dup(span_between(start, end));
    buf_puts(word, strcmp(name, "PWD") == 0         ? s->start
                   : strcmp(name, "AGENT_CWD") == 0 ? s->workspace
                                                    : getenv(name));
    const char *close = braced ? strchr(end, '}') : NULL;
    return close ? close + 1 : end;
}

static void scan_line(struct scan *outer, const char *line) {
    struct scan s = { outer->workspace, outer->start, take_jv(&outer->files), outer->nesting + 1,
                      outer->folder ? mem_strdup(outer->folder) : NULL };
    auto_buf struct buf word = { 0 };
    char quote = 0;
    for (const char *p = line;;) {
        char c = *p++;
        bool substitutes = quote != '\'' && (c == '`' || (c == '$' && *p == '('));
        if (!c || substitutes || (!quote && strchr(" \t\n;&|()<>", c))) {
            if (word.len)
                take_word(&s, buf_str(&word));
            buf_resize(&word, 0);
            if (!c)
                break;
            if (substitutes)
                quote = 0;
            if (c == '>' || (c == '&' && s.redirected))
                s.redirected = true;
            else if (substitutes || strchr("\n;&|(", c))
                end_command(&s);
        } else if (c == quote || (!quote && (c == '\'' || c == '"'))) {
            quote = (char)(quote ? 0 : c);
        } else if (c == '$' && quote != '\'') {
            p = expand(&s, p, &word);
        } else {
            buf_putc(&word, (char)(c == '\\' && quote != '\'' && *p ? *p++ : c));
        }
    }
    end_command(&s);
    free(s.folder);
    outer->files = s.files;
}

jv named_files(jv command, const char *workspace, const char *folder) {
    struct scan s = { workspace, folder, jv_object() };
    if (json_is(command, JV_KIND_STRING)) {
        scan_line(&s, jv_string_value(command));
        if (strchr(jv_string_value(command), '/')) /* a bare path, with a space in it */
            add_file(&s, jv_string_value(command), false);
    }
    for (size_t i = 0; i < json_length(command) && json_str_at(command, i); i++)
        take_word(&s, json_str_at(command, i));
    end_command(&s);
    free(s.folder);
    return s.files;
}
