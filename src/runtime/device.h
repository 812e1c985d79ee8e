/* Platforms and devices. */
#ifndef LUNACL_DEVICE_H
#define LUNACL_DEVICE_H

#include "base/object.h"

void device_push(lua_State *L, cl_device_id device);
cl_device_id device_check(lua_State *L, int index);

/* Only sub-devices are counted, and only from OpenCL 1.2; for the others these do nothing. */
void device_retain(cl_device_id device);
void device_release(cl_device_id device);

void platform_push(lua_State *L, cl_platform_id platform);

void device_open(lua_State *L);

#endif
