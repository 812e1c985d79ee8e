/* The commands on image objects. Each takes (queue, waits, image, origin, region) first. */
#ifndef LUNACL_IMAGE_COMMAND_H
#define LUNACL_IMAGE_COMMAND_H

#include <lua.h>

void image_command_open(lua_State *L);

#endif
