/* A plugin for WASI: the tool `count` gives the lines, words and bytes of a file in the workspace.
 *
 *     clang --target=wasm32-wasi -O2 -o ~/.config/agent/count.wasm count.c
 *
 *     plugins:
 *       - {path: ~/.config/agent/count.wasm, allow_fs: true}
 *
 * It needs no JSON library: records come compact, and it passes strings on still escaped. */
#define _POSIX_C_SOURCE 200809L
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *record;

static bool receive(void) {
    static size_t size;
    fflush(stdout);
    return getline(&record, &size, stdin) > 0;
}

/* The escaped text of the string that follows opening, or NULL. It is cut out of the record in
 * place. A quote inside a string is always escaped, so opening cannot be found in one. */
static char *text_after(const char *opening) {
    char *text = strstr(record, opening);
    if (!text)
        return NULL;
    text += strlen(opening);
    char *end = text;
    while (*end && *end != '"')
        end += *end == '\\' && end[1] ? 2 : 1;
    *end = '\0';
    return text;
}

/* The next byte of escaped text. Only controls and two separators come as \uXXXX. */
static int next_byte(const char **at, long *bytes) {
    const char *c = *at;
    ++*bytes;
    *at += c[0] != '\\' ? 1 : c[1] == 'u' ? 6 : 2;
    if (c[0] != '\\')
        return c[0];
    if (c[1] == 'u' && c[2] == '2')
        *bytes += 2;
    return c[1] == 'n' ? '\n' : c[1] == 't' || c[1] == 'r' || c[1] == 'f' ? ' ' : '?';
}

static void count(const char *text) {
    long lines = 0, words = 0, bytes = 0;
    for (bool in_word = false; *text;) {
        int c = next_byte(&text, &bytes);
        bool blank = c == ' ' || c == '\n';
        lines += c == '\n';
        words += !blank && !in_word;
        in_word = !blank;
    }
    printf("{\"type\":\"tool_result\",\"content\":\"%ld lines, %ld words, %ld bytes\"}\n", lines,
           words, bytes);
}

static void call(void) {
    const char *path = text_after("\"path\":\"");
    printf("{\"type\":\"host\",\"call\":\"fs_read\",\"path\":\"%s\"}\n", path ? path : "");
    if (!receive())
        exit(EXIT_FAILURE);
    const char *text = text_after("\"value\":\"");
    if (text)
        count(text);
    else
        printf("{\"type\":\"tool_result\",\"is_error\":true,\"content\":\"%s\"}\n",
               text_after("\"error\":\""));
}

int main(void) {
    while (receive()) {
        if (strstr(record, "{\"type\":\"tool_call\"") == record) {
            call();
            continue;
        }
        puts("{\"type\":\"tool\",\"name\":\"count\","
             "\"description\":\"Count the lines, words and bytes of a file\","
             "\"parameters\":{\"type\":\"object\",\"properties\":{\"path\":{\"type\":\"string\"}},"
             "\"required\":[\"path\"]}}");
        puts("{\"type\":\"ready\"}");
    }
    return EXIT_SUCCESS;
}
