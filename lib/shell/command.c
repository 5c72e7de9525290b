#include "shell/command.h"

#include <fnmatch.h>

#include "base/mem.h"
#include "text/text.h"

enum { MOST_NESTING = 24, MOST_WRAPPED = 32 };

#define KEYWORDS "! { } do done elif else esac fi if then time until while"
#define SHELLS "bash dash fish ksh sh su zsh"
/* They run a command that starts at one of their later words. */
#define WRAPPERS                                                                                   \
    "builtin bundle chrt command doas env exec find flock ionice nice nohup npx poetry setsid "    \
    "stdbuf sudo taskset time timeout uv watch xargs"

static const char *program_of(const char *word) {
    const char *slash = word ? strrchr(word, '/') : NULL;
    return slash ? slash + 1 : word;
}

struct shell_parser {
    const char *at;
    jv *commands;
    int nesting;

    jv words, inputs;
    bool writes, ran_shell; /* of the command being read, and of the last one */
    struct buf word;
    bool quoted; /* so the word counts even if it is empty */
    enum { TO_COMMAND, TO_INPUT, TO_OUTPUT, TO_DESCRIPTOR, TO_HERE } target;
    jv documents; /* { end, quoted } for each here-document that the next line starts */
};

static const char *parse(const char *text, char closer, jv *commands, int nesting);

static void end_word(struct shell_parser *p) {
    const char *word = buf_str(&p->word);
    if (!p->word.len && !p->quoted)
        return;
    if (p->target == TO_HERE)
        json_push(&p->documents, JV_OBJECT(jv_string("end"), jv_string(word), jv_string("quoted"),
                                           jv_bool(p->quoted)));
    else if (p->target == TO_COMMAND && (json_length(p->words) || !word_among(word, KEYWORDS)))
        json_push(&p->words, jv_string(word));
    else if (p->target == TO_INPUT)
        json_push(&p->inputs, jv_string(word));
    else if (p->target == TO_OUTPUT || p->target == TO_DESCRIPTOR)
        p->writes |= strcmp(word, "/dev/null") != 0 &&
                     (p->target == TO_OUTPUT || word[strspn(word, "0123456789-")]);
    buf_resize(&p->word, 0);
    p->quoted = false;
    p->target = TO_COMMAND;
}

static void end_command(struct shell_parser *p) {
    end_word(p);
    if (json_length(p->words) || json_length(p->inputs) || p->writes) {
        jv command = jv_object();
        p->ran_shell = word_among(program_of(json_str_at(p->words, 0)), SHELLS);
        json_set(&command, "words", take_jv(&p->words));
        json_set(&command, "inputs", take_jv(&p->inputs));
        json_set(&command, "writes", jv_bool(p->writes));
        json_push(p->commands, command);
    }
    p->writes = false;
    p->target = TO_COMMAND;
}

/* If one starts here, reads its commands, and leaves an empty one in the word. */
static bool take_substitution(struct shell_parser *p, bool of_process) {
    const char *start = p->at;
    if (*start == '`')
        p->at = parse(start + 1, '`', p->commands, p->nesting + 1);
    else if ((*start == '$' || (of_process && (*start == '<' || *start == '>'))) && start[1] == '(')
        p->at = parse(start + 2, ')', p->commands, p->nesting + 1);
    buf_puts(&p->word, p->at > start ? COMMAND_OUTPUT : "");
    return p->at > start;
}

/* Up to and past closer. In escapes are the characters that a backslash takes for themselves. */
static void take_quoted(struct shell_parser *p, char closer, const char *escapes) {
    while (*p->at && *p->at != closer) {
        if (closer != '\'' && take_substitution(p, false))
            continue;
        p->at += *p->at == '\\' && p->at[1] && strchr(escapes, p->at[1]);
        buf_putc(&p->word, *p->at++);
    }
    p->at += *p->at != '\0';
    p->quoted = true;
}

static void take_redirection(struct shell_parser *p) {
    static const struct {
        const char *text;
        typeof(p->target) target;
    } operators[] = { { "<<<", TO_INPUT },  { "<<-", TO_HERE },  { "<<", TO_HERE },
                      { "<>", TO_OUTPUT },  { "<&", TO_INPUT },  { "<", TO_INPUT },
                      { "&>>", TO_OUTPUT }, { "&>", TO_OUTPUT }, { ">&", TO_DESCRIPTOR },
                      { ">>", TO_OUTPUT },  { ">|", TO_OUTPUT }, { ">", TO_OUTPUT } };
    if (!p->quoted && p->target == TO_COMMAND &&
        strspn(buf_str(&p->word), "0123456789") == p->word.len)
        buf_resize(&p->word, 0); /* a descriptor's number */
    end_word(p);
    size_t i = 0;
    while (strncmp(p->at, operators[i].text, strlen(operators[i].text)) != 0)
        i++;
    p->at += strlen(operators[i].text);
    p->target = operators[i].target;
}

/* A here-document is text, but for its substitutions, and unless a shell reads it. */
static void take_documents(struct shell_parser *p) {
    auto_jv jv documents = take_jv(&p->documents);
    for (size_t i = 0; i < json_length(documents); i++) {
        auto_jv jv document = json_at(documents, i);
        const char *start = p->at, *end = start;
        while (*end) {
            const char *lf = strchrnul(end, '\n');
            p->at = lf + (*lf != '\0');
            if (span_is(span_between(end + strspn(end, "\t"), lf), json_str(document, "end")))
                break;
            end = p->at;
        }
        auto_mem char *body = span_dup(span_between(start, end));
        struct shell_parser text = { body, p->commands, p->nesting };
        if (p->ran_shell)
            parse(body, '\0', p->commands, p->nesting + 1);
        else if (!json_true(document, "quoted"))
            take_quoted(&text, '\0', "$`\\");
        buf_free(&text.word);
    }
}

/* Returns what follows closer. What is nested too deeply becomes a command with no words. */
static const char *parse(const char *text, char closer, jv *commands, int nesting) {
    struct shell_parser p = { text, commands, nesting };
    if (nesting > MOST_NESTING) {
        json_push(commands, jv_object());
        return text + strlen(text);
    }
    for (int subshells = 0; *p.at && (*p.at != closer || subshells);) {
        if (take_substitution(&p, true))
            continue;
        char c = *p.at;
        if (c == '<' || c == '>' || (c == '&' && p.at[1] == '>')) {
            take_redirection(&p);
            continue;
        }
        p.at++;
        if (c == '\'' || c == '"') {
            take_quoted(&p, c, c == '"' ? "$`\"\\" : "");
        } else if (c == '$' && *p.at == '\'') {
            p.at++;
            take_quoted(&p, '\'', "'\\");
        } else if (c == '\\' && *p.at) {
            p.quoted |= *p.at != '\n';
            buf_add(&p.word, (struct span){ p.at, *p.at != '\n' });
            p.at++;
        } else if (c == '#' && !p.word.len && !p.quoted) {
            p.at += strcspn(p.at, closer == '`' ? "\n`" : "\n");
        } else if (strchr(";&|()\n", c)) {
            end_command(&p);
            subshells += (c == '(') - (c == ')' && subshells);
            if (c == '\n')
                take_documents(&p);
        } else if (c == ' ' || c == '\t') {
            end_word(&p);
        } else {
            buf_putc(&p.word, c);
        }
    }
    end_command(&p);
    buf_free(&p.word);
    jv_free(p.documents);
    return p.at + (*p.at != '\0');
}

jv command_split(const char *line) {
    jv commands = jv_array();
    parse(line, '\0', &commands, 0);
    return commands;
}

/* Only * is special. */
static bool text_fits(const char *pattern, const char *text) {
    auto_buf struct buf escaped = { 0 };
    for (; *pattern; pattern++) {
        buf_puts(&escaped, strchr("?[\\", *pattern) ? "\\" : "");
        buf_putc(&escaped, *pattern);
    }
    return fnmatch(buf_str(&escaped), text, 0) == 0;
}

static char *join(jv words, size_t first) {
    struct buf text = { 0 };
    for (size_t i = first; json_str_at(words, i); i++)
        buf_printf(&text, "%s%s", i > first ? " " : "", json_str_at(words, i));
    return buf_take(&text);
}

/* A last " *" stands for no more words too. */
static bool is_spelled(jv pattern, jv words, size_t first) {
    auto_mem char *wanted = join(pattern, 0), *text = join(words, first);
    if (text_fits(wanted, text))
        return true;
    if (!span_ends(span_of(wanted), " *"))
        return false;
    wanted[strlen(wanted) - 2] = '\0';
    return text_fits(wanted, text);
}

static bool is_option(const char *word) {
    return word && word[0] == '-' && word[1];
}

/* -rf is also -fr, and -r -f. */
static bool has_option(const char *option, jv words, size_t first) {
    auto_buf struct buf letters = { 0 };
    auto_mem char *with_value = mem_format("%s=*", option);
    for (const char *word; (word = json_str_at(words, first)); first++) {
        if (text_fits(option, word) || text_fits(with_value, word))
            return true;
        if (is_option(word) && word[1] != '-')
            buf_puts(&letters, word + 1);
    }
    return option[1] != '-' && !option[1 + strspn(option + 1, buf_str(&letters))];
}

/* The pattern's operands must be the first of the command's. Whether an option takes the next word
 * for its value is not known, so that word is tried both ways. */
static bool has_arguments(jv pattern, jv words, size_t first) {
    size_t count = json_length(words);
    auto_mem bool *reached = mem_new(count + 1); /* where the next operand may start */
    reached[first] = true;
    const char *wanted;
    for (size_t n = 1; (wanted = json_str_at(pattern, n)); n++) {
        bool is_any = strcmp(wanted, "*") == 0, any = false;
        if (is_option(wanted) && !has_option(wanted, words, first))
            return false;
        if (is_option(wanted))
            continue;
        for (size_t i = first; i < count; i++)
            reached[i + 1] |= reached[i] && (is_any || is_option(json_str_at(words, i)) ||
                                             is_option(json_str_at(words, i - 1)));
        for (size_t i = count; !is_any && i > first; i--)
            any |= reached[i] = reached[i - 1] && text_fits(wanted, json_str_at(words, i - 1));
        reached[first] &= is_any;
        if (!is_any && !any)
            return false;
    }
    return true;
}

static bool line_runs(jv pattern, const char *line, int nesting);

/* What a shell's -c, or eval, is given. The words from *tried on are not read again, or nested
 * evals would take exponential time. */
static bool script_runs(jv pattern, jv words, size_t first, size_t *tried, int nesting) {
    const char *program = program_of(json_str_at(words, first)), *word;
    bool is_script = strcmp(program, "eval") == 0 || strcmp(program, "watch") == 0;
    if (!is_script && !word_among(program, SHELLS))
        return false;
    for (size_t i = first + 1, end = *tried; i < end && (word = json_str_at(words, i)); i++) {
        if (is_script && line_runs(pattern, word, nesting + 1))
            return true;
        *tried = is_script && i < *tried ? i : *tried;
        is_script |= is_option(word) && word[1] != '-' && strchr(word, 'c');
    }
    return false;
}

static bool words_run(jv pattern, jv words, int nesting) {
    const char *wanted = json_str_at(pattern, 0), *word;
    size_t wrapped = 0; /* how many more words may start the command */
    size_t tried = json_length(words);
    for (size_t i = 0; wanted && (word = json_str_at(words, i)); i++) {
        const char *program = program_of(word);
        if (is_spelled(pattern, words, i) || script_runs(pattern, words, i, &tried, nesting) ||
            (text_fits(program_of(wanted), program) && !strchr(wanted, '*') &&
             has_arguments(pattern, words, i + 1)))
            return true;
        if (i >= MOST_WRAPPED ||
            (strcmp(word, "command") == 0 && word_among(json_str_at(words, i + 1), "-v -V")))
            break;
        if (word_among(program, WRAPPERS " eval"))
            wrapped = MOST_WRAPPED;
        if (!wrapped && !strchr(word, '='))
            break;
    }
    return false;
}

static bool line_runs(jv pattern, const char *line, int nesting) {
    auto_jv jv commands = jv_array();
    parse(line, '\0', &commands, nesting);
    for (size_t i = 0; i < json_length(commands); i++) {
        auto_jv jv command = json_at(commands, i), words = json_get(command, "words");
        if (!json_length(command) || words_run(pattern, words, nesting))
            return true;
    }
    return false;
}

/* A pattern of several commands, as in "curl * | sh", needs them all. */
bool command_runs(const char *pattern, const char *line) {
    auto_jv jv parts = command_split(pattern);
    bool runs = json_length(parts) > 0;
    for (size_t i = 0; runs && i < json_length(parts); i++) {
        auto_jv jv part = json_at(parts, i), words = json_get(part, "words");
        runs = line_runs(words, line, 0);
    }
    return runs || text_fits(pattern, line);
}

bool command_is(const char *pattern, jv command) {
    auto_jv jv parts = command_split(pattern), part = json_at(parts, 0);
    auto_jv jv wanted = json_get(part, "words"), words = json_get(command, "words");
    if (json_length(parts) != 1 || !json_length(words) || json_true(command, "writes"))
        return false;
    const char *program = json_str_at(words, 0);
    size_t first = word_among(program, "nice nohup") ? 1 : word_among(program, "timeout") ? 2 : 0;
    return is_spelled(wanted, words, 0) ||
           (first && !is_option(json_str_at(words, 1)) && is_spelled(wanted, words, first));
}
