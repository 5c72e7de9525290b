/* gnupg.h: signing through the user's gpg-agent, for allow_gpg. Tools get a GnuPG folder of their
 * own, with the public keys and the way to the agent's restricted socket, which exports no key. */
#pragma once

#include "confine/plan/policy.h"

/* Starts the user's agent if need be, fills that folder and grants the socket. Without GnuPG among
 * the system's programs it does nothing. */
void gnupg_lend(struct policy *p);
