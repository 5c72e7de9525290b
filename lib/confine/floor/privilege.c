#include "confine/floor/privilege.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int privilege_drop(struct error *err) {
    const __u32 kept = 1U << CAP_DAC_OVERRIDE | 1U << CAP_FOWNER | 1U << CAP_CHOWN;
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct had[2] = { 0 };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && syscall(SYS_capget, &header, had) == 0) {
        struct __user_cap_data_struct left[2] = { { had[0].effective & kept,
                                                    had[0].permitted & kept, 0 } };
        if (syscall(SYS_capset, &header, left) == 0)
            return 0;
    }
    return fail(err, ERR_POLICY, "cannot give up privileges: %m");
}
