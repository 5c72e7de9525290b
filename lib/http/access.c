#include "http/access.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <strings.h>
#include <unistd.h>

#include "os/sockets.h"

/* Any port will do, since ssh -L may stand between: it is the name that rebinding cannot forge. */
static bool names_loopback(const char *text) {
    struct host host;
    struct error ignored;
    return text && host_parse(span_of(text), &host, &ignored) == 0 && host_is_loopback(host.name);
}

static bool is_own_origin(const char *origin, const char *host) {
    const char *name = strstr(origin, "://");
    return host && name && !strcasecmp(name + 3, host);
}

int access_check(const struct access_request *r, struct error *err) {
    if (!r->remote && !names_loopback(r->host))
        return fail(err, ERR_POLICY, "the Host header does not name this machine; use localhost");
    if (r->open)
        return 0;
    if (r->origin && !r->from_friend && !is_own_origin(r->origin, r->host))
        return fail(err, ERR_POLICY, "pages of another Origin may not use this service");
    if (r->has_token || (r->same_user && !r->remote && !r->origin && !r->from_browser))
        return 0;
    return fail(err, ERR_AUTH,
                "the token is missing or wrong; use the address that the service printed, or send "
                "'Authorization: Bearer TOKEN'");
}

bool access_token_matches(const char *token, const char *given) {
    if (!token || !given || !*token || strlen(token) != strlen(given))
        return false;
    volatile unsigned differ = 0;
    for (size_t i = 0; token[i]; i++)
        differ |= (unsigned char)(token[i] ^ given[i]);
    return differ == 0;
}

static bool end_of(int socket, bool far, union address *out) {
    struct sockaddr_storage bytes;
    socklen_t size = sizeof bytes;
    struct sockaddr *name = (struct sockaddr *)&bytes;
    return (far ? getpeername(socket, name, &size) : getsockname(socket, name, &size)) == 0 &&
           address_read(&bytes, size, out);
}

bool access_same_user(int socket) {
    union address ours, theirs;
    struct inet_diag_msg found;
    /* A socket that has been closed has no inode, and reads as root's. */
    return end_of(socket, false, &ours) && end_of(socket, true, &theirs) &&
           diag_tcp(&theirs, &ours, &found) && found.idiag_state != TCP_LISTEN &&
           found.idiag_inode != 0 && found.idiag_uid == geteuid();
}
