/* What Lua sees of a TIFF file: the tags and the samples of one page at a time. Their meaning is
   left to lua/lunacl/image/tiff.lua. */
#ifndef LUNACL_TIFF_PAGES_H
#define LUNACL_TIFF_PAGES_H

#include <lua.h>

void tiff_open(lua_State *L);

#endif
