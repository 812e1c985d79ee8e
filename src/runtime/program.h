/* Programs. The Lua layer chooses the options, keeps the caches and words the build errors. */
#ifndef LUNACL_PROGRAM_H
#define LUNACL_PROGRAM_H

#include "runtime/queue.h"

typedef struct {
  cl_program handle;
  Home home;
} Program;

Program *program_check(lua_State *L, int index);

/* Pushes an empty program, which then takes over one reference to a handle. */
Program *program_new(lua_State *L);
void program_adopt(Program *program, cl_program handle, const Home *home);

/* Pushes another object for the handle. */
void program_push(lua_State *L, cl_program handle, const Home *home);

void program_open(lua_State *L);

#endif
