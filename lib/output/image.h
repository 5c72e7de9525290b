/* image.h: pictures that a model can be shown. They are told by their bytes, never their names. */
#pragma once

#include "base/error.h"

/* The media type of a file that starts so, or NULL. */
const char *image_type(struct span start);
/* Appends {media_type, data} as a list's element, unless vendors would refuse the picture. */
int image_emit(struct buf *out, struct span bytes, struct error *err);
