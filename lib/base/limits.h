/* limits.h: sizes past which the toolkit refuses. agent(1) lists them for users. */
#pragma once

#include <stddef.h>

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

#define LIMIT_RECORD (64 * MIB)
#define LIMIT_NESTING 128
#define LIMIT_TEXT_FILE (4 * MIB) /* config, skills, context files */
#define LIMIT_EDITED_FILE (256 * MIB)
#define LIMIT_HTTP_BODY (10 * MIB)
