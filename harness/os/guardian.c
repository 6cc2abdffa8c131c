#include "os/guardian.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "os/process.h"

#define MOST_CHILDREN 4096
#define TIDYING_MS 3000
#define PAUSE_MS 10
#define MOST_SWEEPS 20

/* A process can leave its group, its session and its parent, so a child is given a mark that all
 * its descendants inherit: a random value of a limit that Linux does not apply. A variable would
 * be lost to `env -i`, and would be in the answers of a server that prints its environment. */
#define MARK_LIMIT RLIMIT_LOCKS

/* Shared with the guardian, and with each child until it runs its program. */
static struct roll {
    _Atomic rlim_t next_mark;
    struct ward {
        _Atomic pid_t group; /* 0 for a free place. */
        _Atomic rlim_t mark;
        _Atomic bool tidies_up;
    } wards[MOST_CHILDREN];
} * roll;

static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
static pid_t guardian;
static int lifeline = -1; /* The guardian acts when this is closed. */

static struct ward *ward_of(pid_t child)
{
    for (size_t i = 0; roll && i < MOST_CHILDREN; i++) {
        if (roll->wards[i].group == child)
            return &roll->wards[i];
    }
    return NULL;
}

static bool is_marked(pid_t pid, const struct ward *wards, size_t count)
{
    struct rlimit limit;

    if (pid <= 0 || prlimit(pid, MARK_LIMIT, NULL, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (wards[i].mark != 0 && wards[i].mark == limit.rlim_cur)
            return true;
    }
    return false;
}

/* Returns the sum of the ids that it found. It allocates nothing, as after a fork it must not. */
static size_t sweep(const struct ward *wards, size_t count)
{
    const int folder = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[4096];
    size_t found = 0;

    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            size_t pid = 0;

            if (text_to_count(entry->d_name, &pid) && is_marked((pid_t)pid, wards, count)) {
                kill((pid_t)pid, SIGKILL);
                found += pid;
            }
            at += entry->d_reclen;
        }
    }
    close(folder);
    return found;
}

/* One of them may fork during a sweep, so it goes on until it finds only the same dead ones. */
static void kill_marked(const struct ward *wards, size_t count)
{
    for (size_t round = 0, before = 0, found;
         round < MOST_SWEEPS && (found = sweep(wards, count)) != before; round++)
        before = found;
}

void guardian_kill_descendants(pid_t child)
{
    const struct ward *ward = ward_of(child);

    if (ward)
        kill_marked(ward, 1);
}

/* Only its parent can tell a child that has exited from one that runs. */
static bool is_tidying(pid_t group)
{
    return guardian ? !process_exits_within(group, 0) : kill(-group, 0) == 0;
}

void guardian_end_all(void)
{
    size_t count = 0;
    int waited = 0;

    for (size_t i = 0; roll && i < MOST_CHILDREN; i++) {
        const pid_t group = roll->wards[i].group;

        if (group) {
            kill(-group, roll->wards[i].tidies_up ? SIGTERM : SIGKILL);
            count = i + 1;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const pid_t group = roll->wards[i].group;

        if (!group || !roll->wards[i].tidies_up)
            continue;
        for (; waited < TIDYING_MS && is_tidying(group); waited += PAUSE_MS)
            poll(NULL, 0, PAUSE_MS);
        kill(-group, SIGKILL);
    }
    if (count > 0)
        kill_marked(roll->wards, count);
    for (size_t i = 0; i < count; i++)
        roll->wards[i].group = 0;
}

static _Noreturn void stand_guard(int line)
{
    sigset_t all;
    char unused = 0;

    /* What ends this program, or its whole group, must spare the guardian. */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "deskproof-guard");
    dup2(line, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    TEMP_FAILURE_RETRY(read(STDIN_FILENO, &unused, 1));
    guardian_end_all();
    _exit(0);
}

static void dismiss(void)
{
    close(lifeline);
    TEMP_FAILURE_RETRY(waitpid(guardian, NULL, 0));
}

static bool start(void)
{
    struct roll *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    rlim_t seed = 0;
    int adopts = 0;
    int line[2];

    if (shared == MAP_FAILED || getrandom(&seed, sizeof seed, 0) != (ssize_t)sizeof seed)
        return false;
    shared->next_mark = seed / 4 + 1;
    roll = shared;
    /* The desktop driver adopts its descendants, and waits until it has no child left. */
    prctl(PR_GET_CHILD_SUBREAPER, &adopts);
    if (adopts) {
        guardian = -1;
        return true;
    }
    if (pipe2(line, O_CLOEXEC) != 0)
        return false;

    const pid_t pid = fork();
    if (pid == 0)
        stand_guard(line[0]);
    close(line[0]);
    if (pid < 0) {
        close(line[1]);
        return false;
    }
    guardian = pid;
    lifeline = line[1];
    return atexit(dismiss) == 0;
}

bool guardian_start(void)
{
    pthread_mutex_lock(&starting);
    const bool ok = guardian != 0 || start();
    pthread_mutex_unlock(&starting);
    return ok;
}

void guardian_enlist(bool tidies_up)
{
    for (struct ward *ward = roll->wards; ward < roll->wards + MOST_CHILDREN; ward++) {
        pid_t vacant = 0;
        struct rlimit limit;

        if (!atomic_compare_exchange_strong(&ward->group, &vacant, getpid()))
            continue;
        ward->tidies_up = tidies_up;
        getrlimit(MARK_LIMIT, &limit);
        limit.rlim_cur = atomic_fetch_add(&roll->next_mark, 1);
        ward->mark = limit.rlim_cur;
        setrlimit(MARK_LIMIT, &limit);
        return;
    }
}

void guardian_release(pid_t child)
{
    struct ward *ward = ward_of(child);

    if (ward) {
        ward->mark = 0;
        ward->group = 0;
    }
}
