#include "io/parcel.h"

#include <string.h>
#include <sys/socket.h>

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(PARCEL_FDS * sizeof(int))];
};

int parcel_send(int channel, const void *bytes, size_t size, const int fds[], size_t count) {
    union control control = { .room = { 0 } };
    struct iovec part = { (void *)bytes, size };
    struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1 };
    if (count) {
        control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), fds, count * sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(count * sizeof(int));
    }
    return sendmsg(channel, &message, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

ssize_t parcel_receive(int channel, void *bytes, size_t room, int fds[PARCEL_FDS]) {
    union control control;
    struct iovec part = { bytes, room };
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control
    };
    memset(fds, -1, PARCEL_FDS * sizeof(int));
    ssize_t got = recvmsg(channel, &message, MSG_CMSG_CLOEXEC);
    if (got >= 0 && CMSG_FIRSTHDR(&message))
        memcpy(fds, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
    return got;
}
