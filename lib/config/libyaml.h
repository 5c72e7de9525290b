/* libyaml.h: libyaml's parser and events, released by their scope. Private to this folder. */
#pragma once

#include <stdlib.h>
#include <yaml.h>

#include "base/buf.h"

static inline void start_parser(yaml_parser_t *parser, struct span text) {
    if (!yaml_parser_initialize(parser))
        abort(); /* out of memory */
    yaml_parser_set_input_string(parser, (const unsigned char *)text.ptr, text.len);
}

static inline void drop_parser(yaml_parser_t *parser) {
    yaml_parser_delete(parser);
}

static inline void drop_event(yaml_event_t *event) {
    yaml_event_delete(event);
}
