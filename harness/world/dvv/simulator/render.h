/* Scenes as pixels. */
#pragma once

#include "world/dvv/limb.h"
#include "world/dvv/simulator/scene.h"

/* Makes `picture` another one, of the view, which lies on the screen. */
void scene_draw(const struct scene *scene, struct view view, struct picture *picture);

/* picture_to_json of that. */
const struct json *scene_picture(struct arena *arena, const struct scene *scene, struct view view);

/* Begins `repaint`, and marks just what a comparison of the two whole screens would. They have one
 * size. */
void scene_compare(const struct scene *before, const struct scene *after, struct repaint *repaint);
