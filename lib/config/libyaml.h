/* libyaml.h: libyaml, loaded on first use, since a stage gets its settings as a record. Private to
 * this folder. */
#pragma once

#include <stdlib.h>
#include <yaml.h>

#include "base/buf.h"
#include "base/lazy.h"

#define YAML(name) LAZY("libyaml-0.so.2", yaml_##name)

static inline void start_parser(yaml_parser_t *parser, struct span text) {
    if (!YAML(parser_initialize)(parser))
        abort(); /* out of memory */
    YAML(parser_set_input_string)(parser, (const unsigned char *)text.ptr, text.len);
}

static inline void drop_parser(yaml_parser_t *parser) {
    YAML(parser_delete)(parser);
}

static inline void drop_event(yaml_event_t *event) {
    YAML(event_delete)(event);
}
