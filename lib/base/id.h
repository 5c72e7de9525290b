/* id.h: names that nobody else has or can guess, and the check on names that users choose. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ID_MAX 64

struct id {
    char text[ID_MAX + 1];
};

uint64_t id_random(void);
/* A UUIDv7, so later ones sort later. */
struct id id_uuid(void);
/* A UUIDv4, whose first few digits tell it from others. */
struct id id_uuid_random(void);
/* 128 random bits in hex. */
struct id id_token(void);
/* Up to ID_MAX letters, digits, '.', '_' and '-', alphanumeric at both ends: safe in a path. */
bool id_valid(const char *text);
