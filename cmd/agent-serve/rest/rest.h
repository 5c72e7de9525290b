/* rest.h: the handlers of the routes that agent-serve(1) lists. */
#pragma once

#include "http/http.h"

/* agents.c */
void rest_profiles(struct http_call *c);
void rest_tools(struct http_call *c);

/* reading.c */
void rest_list(struct http_call *c);
void rest_show(struct http_call *c);
void rest_context(struct http_call *c);
void rest_todos(struct http_call *c);
void rest_export(struct http_call *c);

/* writing.c */
void rest_create(struct http_call *c);
void rest_delete(struct http_call *c);
void rest_pin(struct http_call *c);
void rest_upload(struct http_call *c);

/* naming.c */
void rest_name(struct http_call *c);
