/* confine.h: children that are held to a policy, as agent-security(7) describes.
 *
 * Each child is started by a warden: a process of ours that brokers the child's sockets and
 * metadata, adopts its orphans, and ends them all on confine_free() or when we die, however we die
 * and whatever the level. So there is nothing to poll here. Use it from one thread. */
#pragma once

#include "config/setup.h"
#include "confine/need.h"
#include "proc/proc.h"

struct confine;
struct policy;

/* What is still running at the end gets SIGTERM, and SIGKILL this much later. */
enum { CONFINE_GRACE_MS = 2000 };

/* Both borrow their arguments and cost nothing until the first start. The caller owns the result.
 * Tools' sandboxes with the same session_id, in any process, may reach one another's servers. */
struct confine *confine_new(const struct setup *setup);
/* For a plugin: no network, nothing to write, a bare environment, and nothing to read but the
 * system's programs and libraries and the files or folders in readable, which ends with NULL. */
struct confine *confine_new_sealed(const char *const readable[]);
/* For a fork that starts children itself: c's policy and session, but it hears of its own denials.
 */
struct confine *confine_new_like(struct confine *c);
/* Ends all that was started from c or its wider copies, with every descendant, and waits for that.
 */
void confine_end(struct confine *c);
/* Does that too. Accepts NULL. */
void confine_free(struct confine *c);

static inline void drop_confine(struct confine **c) {
    confine_free(*c);
}

#define auto_confine __attribute__((cleanup(drop_confine)))

/* c with more allowed, for children started from the result, which is lent until c is freed.
 * Borrows grants: an object with any of the allow_ settings, unconfined, and
 * own, a list of folders that our own helpers may write even though they lie in our state. */
struct confine *confine_with(struct confine *c, jv grants);
/* c, which is from confine_new(), with the workspace's "always" answers. Lent likewise. */
struct confine *confine_stored(struct confine *c, struct error *err);

/* Has what c's policy lacks wait for an answer, where that can be given while a command runs. c is
 * from confine_new(), and channel, a packet socket, is lent for as long. See broker/asking.h. */
void confine_ask_through(struct confine *c, int channel);
/* Inside a body: for how long, in all, its commands have waited for such answers. */
int64_t confine_waited_ms(void);

/* What c allows; see plan/policy.h. Lent. */
const struct policy *confine_policy(struct confine *c);

/* Whether a connection to that host would need no grant: it is on loopback, and either the
 * session's own server listens there or none does. */
bool confine_is_own(struct confine *c, const char *host, int port);

/* As proc_start(), and the result is used and freed like any other proc, but:
 * - The child has no descriptor but its three streams, be it a body or a program.
 * - env (by default ours) loses its secrets and gains the proxy and the caches. A body finds that
 *   in environ, and whatever it starts with proc_start() is confined too.
 * - With PROC_OWN_SESSION, a terminal on stdin becomes the child's controlling terminal.
 * - Programs without a prepare share one warden, so hundreds are cheap.
 * If this kernel cannot confine, it fails with ERR_POLICY and names the flag. */
struct proc *confine_start(struct confine *c, struct proc_spec spec, struct error *err);
/* spec, changed so that proc_start() or capture_run() does what confine_start() does. */
struct proc_spec confine_spec(struct confine *c, struct proc_spec spec);

/* Appends a line for each thing refused to child or its descendants since the last call, with the
 * grant that would allow it. Landlock gives no notice, so paths are found by checking those that
 * output, the text that the command printed, complains of. If we did not see
 * that, output is absent. */
void confine_denials(struct confine *c, const struct proc *child, struct span output,
                     struct buf *out);

/* The hosts and sockets that grants have let any child connect to since the last call, but perhaps
 * not those that were told before: an array that the caller owns, or invalid. */
jv confine_take_reached(struct confine *c);

/* What the workspace's repository makes git run. The caller owns it. */
jv confine_git_commands(struct confine *c);
/* Appends a line, for the user and the model, for each hook or setting of git's that has been
 * refused or quarantined since the last call. Given what confine_git_commands() returned before a
 * command, it adds a line if that has changed, whoever changed it; before may be invalid. */
void confine_git_news(struct confine *c, jv before, struct buf *out);
/* Appends a line that names the variables kept from tools: those that text mentions and, with all,
 * the others too, but for the model's key. */
void confine_withheld_news(struct confine *c, bool all, struct span text, struct buf *out);

/* A child cannot read what is put in the home folder or /etc after it starts, such as a
 * ~/.gitconfig that has been saved again, and can read a key that is put in a folder that had none.
 * Once this number has changed, start a long-lived child afresh. */
uint64_t confine_layout(struct confine *c);

/* Whether what c's children change goes in the session's journal, for undo. */
bool confine_journals(struct confine *c);
/* Inside a body: says that a tool call starts, or has ended. The second returns once the call's
 * changes have been stamped, so that none of the user's that follow are taken for its own. */
void confine_mark_call(bool starts);

/* Inside a body: a proc_spec's prepare, which keeps that program from reading or tracing it. */
int confine_step_down(void *unused);
