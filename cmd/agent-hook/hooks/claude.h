/* claude.h: what a hook with "format: claude" is told, and what its answer means. No I/O. */
#pragma once

#include "event/event.h"
#include "hooks/verdict.h"

/* What such a hook's matcher sees: Claude Code's name for the tool, or for the reason. Lent.
 * name is theirs for the event, or NULL. */
const char *claude_subject(const struct event *e, const char *name);
/* Its name for one of our tools. */
const char *claude_tool(const char *ours);
/* Appends a call's input as the member tool_input, with Claude Code's names and an absolute path.
 */
void claude_emit_input(struct buf *out, const struct event *e, const struct setup *setup);
/* name is the hook's "event", which may be NULL. One of our events can be two of theirs. */
bool claude_is_due(const struct event *e, const char *name);
/* Appends what the hook reads on stdin, without the newline. */
void claude_payload(const struct event *e, const char *name, const struct setup *setup,
                    struct buf *out);
/* As verdict_of(), but a failure is only shown. */
struct verdict claude_verdict(const struct event *e, int status, struct span out,
                              struct span errors);
