/* What the simulated worlds do alike: files, images and the clipboard. */
#pragma once

#include "base/error.h"
#include "world/route.h"

#define ABOUT_PATH "A relative path, such as notes/a.txt. Folders need not exist."

/* Fails if a file of the first state is not under its normal path, where routes look for it. */
bool check_file_paths(struct arena *arena, const struct json *files, struct error *err);

/* A refusal for a `what` that is not among the keys of `known`, naming a few that are. */
const struct json *refuse_unknown(struct call *call, const char *what, const char *wanted,
                                  const struct json *known);

/* The last segment of the argument `image`. */
const char *image_name(const struct call *call);

/* The text of the image that the argument `image` names; or NULL, with the refusal in `refused`. */
const struct json *find_image(struct call *call, const struct json **refused);

const struct json *content_bytes(struct call *call, const struct json *content);

const struct json *clipboard_write(struct call *call);
const struct json *clipboard_read(struct call *call);
