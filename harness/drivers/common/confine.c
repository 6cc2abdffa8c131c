#include "drivers/common/confine.h"

#include <errno.h>
#include <seccomp.h>

static bool refuse_call(int call)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int result = filter ? seccomp_rule_add(filter, SCMP_ACT_ERRNO(EACCES), call, 0) : -ENOMEM;

    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    errno = -result;
    return result == 0;
}

void confine_from_sockets(void)
{
    refuse_call(SCMP_SYS(socket));
}

bool confine_from_connecting(void)
{
    return refuse_call(SCMP_SYS(connect));
}
