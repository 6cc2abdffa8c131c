/* The random secrets of one desktop, and the files from which its servers and apps read them. */
#pragma once

#include "drivers/throwaway/screen.h"

#define CREDENTIALS_PASSWORD_FILE "vnc-passwords"
#define PASSWORD_LENGTH 8 /* All that VNC reads. */

struct credentials {
    char password[PASSWORD_LENGTH + 1];
    char watch_password[PASSWORD_LENGTH + 1];
    char cookie[SCREEN_COOKIE_BYTES];
};

bool credentials_make(struct arena *arena, struct credentials *credentials, struct error *err);
