#include "rules/prefix.h"

#include "base/mem.h"
#include "glob/glob.h"
#include "shell/command.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define PLAIN LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:+@"

enum { MOST_WORDS = 4 };

/* These run, or delete, whatever their arguments say. */
static const char unbounded[] =
    "env|sudo|doas|su|xargs|eval|exec|command|builtin|time|timeout|nice|nohup|setsid|stdbuf|watch|"
    "ssh|find|awk|gawk|sed|rm|dd|.|source|trap|busybox|parallel|flock|strace";
/* The next word says what these do. */
static const char dispatchers[] =
    "git|gh|npm|npx|pnpm|yarn|bun|bunx|deno|node|cargo|go|make|just|docker|podman|kubectl|pip*|uv|"
    "uvx|poetry|python*|ruby|perl|php|bundle|rake|mvn|gradle*|dotnet|mix|sh|bash|dash|zsh|ksh|fish|"
    "apt*|brew|systemctl";
/* So does the word after one of these. */
static const char subdispatchers[] =
    "run|exec|x|dlx|-m|compose|tool|pip|pr|issue|repo|stash|remote";
/* The arguments of these are only what they work on. */
static const char utilities[] = "ls|cat|head|tail|wc|grep|echo|printf|touch|mkdir|diff|stat|pytest";

static bool is_one_command(const char *line) {
    if (strpbrk(line, "$`\n\r"))
        return false;
    for (const char *at = line; (at = strchr(at, '&')); at++)
        if (at == line || at[-1] != '>')
            return false;
    auto_jv jv commands = command_split(line), first = json_at(commands, 0);
    return json_length(commands) == 1 && !json_true(first, "writes");
}

static bool is_subcommand(const char *word) {
    return word && word[0] != '-' && word[strspn(word, LETTERS "-")] == '\0';
}

jv prefixes_of(const char *line) {
    jv prefixes = jv_array();
    auto_mem char *copy = mem_strdup(line);
    const char *words[MOST_WORDS + 1] = { 0 };
    char *rest = NULL, *word = is_one_command(line) ? strtok_r(copy, " ", &rest) : NULL;
    for (size_t i = 0; word && i < MOST_WORDS && !word[strspn(word, PLAIN)]; i++) {
        words[i] = word;
        word = strtok_r(NULL, " ", &rest);
    }
    if (!words[0] || glob_any(unbounded, basename(words[0])))
        return prefixes;
    auto_buf struct buf prefix = { 0 };
    for (size_t i = 0; words[i]; i++) {
        bool is_bounded = !glob_any(dispatchers, basename(words[i])) &&
                          !(i && glob_any(subdispatchers, words[i]));
        if ((words[i][0] == '-' && is_bounded) || (i && glob_any(unbounded, words[i])))
            break;
        buf_printf(&prefix, "%s%s", i ? " " : "", words[i]);
        if (!is_bounded)
            continue;
        json_push(&prefixes, jv_string(prefix.data));
        if (i || glob_any(utilities, words[0]) || !is_subcommand(words[1]))
            break;
    }
    return prefixes;
}
