/* limits.h: sizes past which the toolkit refuses. agent(1) lists them for users. */
#pragma once

#include <stddef.h>

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

#define LIMIT_RECORD (64 * MIB)
#define LIMIT_NESTING 128
#define LIMIT_TEXT_FILE (4 * MIB) /* config, skills, context files */
#define LIMIT_EDITED_FILE (256 * MIB)
#define LIMIT_TRUSTED_BYTES (256 * MIB) /* of the files that trust in a project covers */
#define LIMIT_TRUSTED_FILES 50000
#define LIMIT_HTTP_BODY (10 * MIB)
#define LIMIT_SPILL (32 * MIB)
#define LIMIT_IMAGE 3500000 /* bytes: vendors take 5 MB of base64 */
#define LIMIT_IMAGE_SIDE 8000
