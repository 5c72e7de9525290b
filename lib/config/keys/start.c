/* How the interactive agent starts. */
#include "config/key.h"

static const char *const sessions[] = { "new", "last", NULL };

const struct key keys_start[] = {
    { "resume", KEY_CHOICE, "the session that a bare 'agent' opens", .fallback = "new",
      .choices = sessions },
    { 0 },
};
