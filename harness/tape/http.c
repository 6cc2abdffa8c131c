#include "tape/http.h"

#include "base/json/parse.h"
#include "base/json/write.h"
#include "tape/driver.h"
#include "tape/secrets.h"

static bool start_driver(struct arena *arena, struct http_client *client, struct error *err)
{
    const char *path = driver_path(arena, "http-client", "libcurl4-openssl-dev", err);

    child_release(&client->driver);
    if (!path || !child_start(&client->driver, (struct texts){ &path, 1 }, false, err))
        return false;
    client->driver.name = "deskproof-http-client";
    return true;
}

bool http_send(struct arena *arena, struct http_client *client, const struct http_request *request,
               struct http_response *response, struct error *err)
{
    const deadline_t deadline = deadline_in(request->timeout_ms + 5000);
    const char *line = arena_printf(
        arena, "%s\n",
        json_to_text(arena, JSON_OBJECT(arena, { "url", json_string(arena, request->url) },
                                        { "headers", json_strings(arena, request->headers) },
                                        { "body", json_string(arena, request->body) },
                                        { "timeout_ms", json_size(arena, request->timeout_ms) })));
    size_t size = 0;

    if ((!client->driver.pid && !start_driver(arena, client, err)) ||
        !child_send(&client->driver, line, strlen(line), deadline, err) ||
        !(line = child_read_line(&client->driver, deadline, &size, err)))
        return false;

    const struct json *answer =
        secrets_scrub(arena, json_parse(arena, line, size, JSON_STRICT, err));
    *response =
        (struct http_response){ (unsigned)json_to_double(json_get(answer, "status")),
                                json_get(answer, "headers"), json_get_text(answer, "body") };
    return answer ||
           bad_surroundings(err, "the HTTP driver's answer is unreadable: %s", err->message);
}

void http_close(struct http_client *client)
{
    child_release(&client->driver);
}
