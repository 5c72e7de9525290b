/* relay.h: joins two byte streams. */
#pragma once

/* Copies in to the socket, and the socket to out, until the socket's peer has finished. The end of
 * in is passed on. Borrows all three; in and out may be one socket. */
void relay_run(int in, int out, int socket);
