#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "drivers/throwaway/modes.h"
#include "drivers/throwaway/subprocess.h"

static _Noreturn void become_app(char **words, const sigset_t *mask)
{
    const int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);

    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(nothing, STDOUT_FILENO);
    signal(SIGTTOU, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(words[0], words);

    const int cause = errno;
    perror(words[0]);
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE);
}

/* Gives the app's exit code as a shell would. */
static int outlast(pid_t app, const sigset_t *awaited)
{
    for (;;) {
        int status = 0;
        const pid_t ended = waitpid(-1, &status, WNOHANG);

        if (ended == app && status != 0)
            return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        if (ended < 0 || (ended == 0 && sigwaitinfo(awaited, NULL) == SIGTERM))
            return 0;
    }
}

int supervisor_main(char **words)
{
    sigset_t awaited;
    sigset_t before;

    if (chdir(*words) != 0) {
        perror("cannot enter the desktop's folder");
        return 1;
    }
    clearenv();
    for (words++; *words && !text_equal(*words, "--"); words++)
        putenv(*words);
    if (!words[0] || !words[1])
        return 1;

    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, &before);
    subprocesses_begin();

    const pid_t app = fork();
    if (app == 0)
        become_app(words + 1, &before);
    if (app < 0) {
        perror("cannot start an app");
        return 1;
    }

    const int code = outlast(app, &awaited);
    sigprocmask(SIG_SETMASK, &before, NULL);
    subprocesses_sweep(0);
    return code == 0 || code > 255 - EXIT_CODE_SHIFT ? code : code + EXIT_CODE_SHIFT;
}
