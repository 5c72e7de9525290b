/* host.h: the calls that a plugin makes on us, which are all that it can do to the world. Each is a
 * row of one table, with the grant that it needs. */
#pragma once

#include "plugins/plugin.h"

/* Replies now, or from host_advance() or host_take_result(). */
void host_call(struct plugin *p, struct record call);
void host_advance(struct plugin *p);
/* Forgets the call under way, for a plugin that has been stopped. */
void host_abandon(struct plugin *p);

/* Whether id is that of a tool call made for a plugin. */
bool host_made_call(struct span id);
/* Ignores a result that p does not await. */
void host_take_result(struct plugin *p, struct span result);

/* Announces any change. */
void host_set_context(struct plugin *p, const char *text);
void host_emit_context(const struct plugin *p, struct buf *out);
/* Renews the quotas. arguments are those of before_agent_start. */
void host_begin_run(struct plugin *p, struct span arguments);
/* Tells the user how many notices were refused. */
void host_report(struct plugin *p);
