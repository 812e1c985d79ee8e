/* Programs. The Lua layer chooses the options, keeps the caches and words the build errors. */
#ifndef LUNACL_PROGRAM_H
#define LUNACL_PROGRAM_H

#include "runtime/queue.h"

typedef struct {
  cl_program handle;
  DefaultQueue default_queue;
} Program;

Program *program_check(lua_State *L, int index);

/* Pushes an empty program, which then takes over one reference to a handle. */
Program *program_new(lua_State *L);
void program_adopt(Program *program, cl_program handle, const DefaultQueue *default_queue);

/* Pushes another object for the handle. */
void program_push(lua_State *L, cl_program handle, const DefaultQueue *default_queue);

void program_open(lua_State *L);

#endif
