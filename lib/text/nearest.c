#include "text/nearest.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

enum { LONGEST = 64 };

/* Levenshtein's distance, ignoring letter case. */
static size_t distance(const char *a, const char *b) {
    size_t a_len = strnlen(a, LONGEST), b_len = strnlen(b, LONGEST), row[LONGEST + 1] = { 0 };
    for (size_t j = 0; j <= b_len; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_len; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_len; j++) {
            size_t replaced =
                diagonal + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_len];
}

void nearest_offer(struct nearest *n, const char *name) {
    size_t found = distance(n->typed, name), len = strlen(name);
    /* As api is to api_kind: near, however long the rest is. */
    if (strncasecmp(n->typed, name, len) == 0 && n->typed[len] && strchr("_-", n->typed[len]))
        found = MIN(found, 2);
    if (!n->best || found < n->distance) {
        n->best = name;
        n->distance = found;
    }
}
