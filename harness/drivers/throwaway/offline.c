/* Any X client can ask Xvnc to connect to a viewer or a font server at any address, which would
 * give a confined app the network. No option turns that off, so the kernel refuses instead. */
#include <stdio.h>
#include <unistd.h>

#include "drivers/common/confine.h"
#include "drivers/throwaway/modes.h"

int offline_main(char **words)
{
    if (!confine_from_connecting()) {
        perror("cannot keep it from making connections with seccomp");
        return 1;
    }
    execvp(words[0], words);
    perror(words[0]);
    return 1;
}
