/* formats.h: files that a model cannot take as they are: PDFs, notebooks and large pictures. */
#pragma once

#include "call/tool.h"

/* Appends the text of a file. It may add to the call's images. */
typedef int format_converter(struct call *call, struct span bytes, struct buf *text,
                             struct error *err);

/* For a file of that name which starts so; NULL if it needs none. */
format_converter *format_converter_for(const char *name, struct span start);
/* Adds a picture to the call's images, scaled down if vendors would refuse it. */
int format_show_image(struct call *call, struct span bytes, struct error *err);
