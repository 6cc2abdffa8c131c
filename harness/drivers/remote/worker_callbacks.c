/* What a protocol's client tells the worker, or asks of it; see client.h. */
#include "drivers/remote/worker_state.h"
#include "os/link.h"

unsigned host_revision(const struct host *host)
{
    return (unsigned)json_count_or(json_get(host->plan.settings, "revision"), DRIVER_REVISION);
}

void host_pace_keys(struct host *host)
{
    host->pacing.each_key = true;
}

void host_keys_take(struct host *host, unsigned milliseconds)
{
    host->rest_ms = milliseconds;
}

void host_screen_lags(struct host *host, unsigned milliseconds)
{
    host->lags_until = milliseconds && !is_replay(host) ? deadline_in(milliseconds) : 0;
}

void host_stage(struct host *host, const char *stage)
{
    pthread_mutex_lock(&host->lock);
    host->progress.stage = stage;
    pthread_mutex_unlock(&host->lock);
}

void host_blame_machine(struct host *host)
{
    pthread_mutex_lock(&host->lock);
    host->progress.machine_failed = true;
    pthread_mutex_unlock(&host->lock);
}

void host_encrypted(struct host *host)
{
    pthread_mutex_lock(&host->lock);
    host->progress.encrypted = true;
    pthread_mutex_unlock(&host->lock);
}

bool host_is_loopback(const struct host *host)
{
    return endpoint_is_loopback(host->plan.address ? host->dialled.server
                                                   : json_get_text(host->plan.settings, "replay"));
}

void host_screen(struct host *host, const uint8_t *pixels, unsigned width, unsigned height,
                 size_t stride)
{
    screen_use(&host->screen, pixels, width, height, stride);
}

bool host_screen_is_whole(const struct host *host)
{
    return host->screen.missing == 0;
}

void host_painted(struct host *host, struct box box)
{
    screen_paint(&host->screen, box);
}

void host_update_ends(struct host *host)
{
    screen_end_update(&host->screen);
}

void host_update_goes_on(struct host *host)
{
    host->screen.goes_on = true;
}

void host_answered(struct host *host)
{
    host->answers++;
    if (host->probing)
        host->answered_at = deadline_in(0);
    host->probing = host->resuming = false;
}

void host_clipboard(struct host *host, const char *text)
{
    host->clipboard.size = 0;
    buffer_add_text(&host->clipboard, text);
    host->copies++;
}
