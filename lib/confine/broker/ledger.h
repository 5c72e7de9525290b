/* ledger.h: which wardens and listening sockets are a session's. Its wardens may belong to several
 * programs, so an entry is a lock on one byte of a file that they share. The file stays empty, and
 * the kernel drops a warden's entries when it dies. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct ledger {
    int fd;
    uint64_t session;
};

enum ledger_kind { LEDGER_WARDEN, LEDGER_SOCKET, LEDGER_UDP_PORT };

/* Without a session_id, only this process's descendants share it. The caller owns fd. */
struct ledger ledger_open(const char *session_id);
/* number is a pid, a socket's cookie or a port. */
void ledger_enter(const struct ledger *l, enum ledger_kind kind, uint64_t number);
void ledger_leave(const struct ledger *l, enum ledger_kind kind, uint64_t number);
bool ledger_has(const struct ledger *l, enum ledger_kind kind, uint64_t number);
