#include "base/id.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

uint64_t id_random(void) {
    uint64_t bits = 0;
    if (getentropy(&bits, sizeof bits) < 0)
        abort(); /* every kernel that we run on has it, and a guessable token is worse */
    return bits;
}

static struct id uuid_of(char version, uint64_t first_48_bits) {
    struct id id;
    uint64_t high = id_random(), low = id_random();
    snprintf(id.text, sizeof id.text, "%08x-%04x-%c%03x-%04x-%012" PRIx64,
             (unsigned)(first_48_bits >> 16), (unsigned)(first_48_bits & 0xffff), version,
             (unsigned)(high & 0xfff), (unsigned)(0x8000 | (high >> 12 & 0x3fff)), low >> 16);
    return id;
}

struct id id_uuid(void) {
    return uuid_of('7', (uint64_t)clock_wall_ms());
}

struct id id_uuid_random(void) {
    return uuid_of('4', id_random());
}

struct id id_token(void) {
    struct id id;
    snprintf(id.text, sizeof id.text, "%016" PRIx64 "%016" PRIx64, id_random(), id_random());
    return id;
}

bool id_valid(const char *text) {
    size_t len = strlen(text);
    if (len == 0 || len > ID_MAX)
        return false;
    for (size_t i = 0; i < len; i++)
        if (!isalnum((unsigned char)text[i]) && (i == 0 || i == len - 1 || !strchr("._-", text[i])))
            return false;
    return true;
}
