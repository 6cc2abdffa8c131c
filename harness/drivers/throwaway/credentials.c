#include "drivers/throwaway/credentials.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "drivers/throwaway/sandbox.h"
#include "drivers/throwaway/subprocess.h"

#define ENCODING_MS 30000

static bool fill_randomly(void *bytes, size_t size, struct error *err)
{
    return getentropy(bytes, size) == 0 ||
           bad_surroundings(err, "cannot get random bytes: %s", strerror(errno));
}

/* These need no escape in a URL. */
static bool make_password(char *password, struct error *err)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    uint32_t numbers[PASSWORD_LENGTH];

    if (!fill_randomly(numbers, sizeof numbers, err))
        return false;
    for (size_t i = 0; i < PASSWORD_LENGTH; i++)
        password[i] = letters[numbers[i] % (sizeof letters - 1)];
    password[PASSWORD_LENGTH] = '\0';
    return true;
}

static bool write_passwords(struct arena *arena, const struct credentials *credentials,
                            struct error *err)
{
    const char *lines =
        arena_printf(arena, "%s\n%s\n", credentials->password, credentials->watch_password);
    const deadline_t deadline = deadline_in(ENCODING_MS);
    struct child child;

    const bool ok =
        child_start(&child, TEXTS("tigervncpasswd", "-f"), CHILD_PLAIN, err) &&
        child_send(&child, lines, strlen(lines), deadline, err) &&
        child_read_all(&child, deadline, err) &&
        (child.received.size == (size_t)2 * PASSWORD_LENGTH ||
         bad_surroundings(err, "tigervncpasswd did not encode the desktop's two passwords")) &&
        file_replace(CREDENTIALS_PASSWORD_FILE, child.received.data, child.received.size, err);
    child_release(&child);
    return ok;
}

static void add_counted(struct buffer *out, const char *bytes, size_t size)
{
    buffer_add_char(out, 0);
    buffer_add_char(out, (char)size);
    buffer_add(out, bytes, size);
}

/* One entry for any address and any display, since apps know both by other names. */
static bool write_cookie(const struct credentials *credentials, struct error *err)
{
    struct buffer entry = { 0 };

    buffer_add_text(&entry, "\xff\xff");
    add_counted(&entry, "", 0);
    add_counted(&entry, "", 0);
    add_counted(&entry, SCREEN_COOKIE_NAME, strlen(SCREEN_COOKIE_NAME));
    add_counted(&entry, credentials->cookie, sizeof credentials->cookie);

    const bool ok = file_replace(TEMP_SETTINGS SANDBOX_COOKIE_FILE, entry.data, entry.size, err);
    buffer_release(&entry);
    return ok;
}

bool credentials_make(struct arena *arena, struct credentials *credentials, struct error *err)
{
    return make_password(credentials->password, err) &&
           make_password(credentials->watch_password, err) &&
           fill_randomly(credentials->cookie, sizeof credentials->cookie, err) &&
           write_passwords(arena, credentials, err) && write_cookie(credentials, err);
}
