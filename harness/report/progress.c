#include "report/progress.h"

#include <stdio.h>
#include <unistd.h>

void progress_show(struct progress *progress, size_t done, size_t total, size_t count,
                   const char *noun)
{
    static const char full[] = "##############################";
    const size_t width = sizeof full - 1;

    if (!isatty(STDERR_FILENO))
        return;
    done = done < total ? done : total;
    if (total > 0)
        fprintf(stderr, "\r[%-*.*s] %3zu%%  %zu %s", (int)width, (int)(done * width / total), full,
                done * 100 / total, count, noun);
    else
        fprintf(stderr, "\r%zu %s", count, noun);
    progress->drawn = true;
}

void progress_clear(struct progress *progress)
{
    if (progress->drawn)
        fputs("\r\033[K", stderr);
    progress->drawn = false;
}
