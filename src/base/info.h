/* The clGet...Info queries, read through tables. */
#ifndef LUNACL_INFO_H
#define LUNACL_INFO_H

#include "base/error.h"

typedef enum {
  INFO_BOOL,
  INFO_INT,
  INFO_UINT,
  INFO_ULONG,
  INFO_SIZE,
  INFO_SIZES,
  INFO_STRING,
  INFO_ENUM,    /* a cl_uint or cl_int, as one name */
  INFO_ENUMS,   /* pointer-sized values, as a list of names */
  INFO_FLAG,    /* a bit field, as the name of its first known bit */
  INFO_FLAGS,   /* a bit field, as a list of names */
  INFO_VERSION, /* a cl_version, as "major.minor.patch" */
  INFO_VERSIONS /* cl_name_version entries, as a table from name to version */
} InfoType;

/* Names are OpenCL's own tokens less their prefix; Lua sees them in lower case. */
typedef struct {
  const char *name;
  cl_long value;
} Constant;

typedef struct {
  const char *name;
  cl_uint parameter;
  InfoType type;
  const Constant *constants;
} InfoField;

#define CONSTANT(prefix, name) \
  { #name, prefix##name }
#define INFO(prefix, name, type) \
  { #name, prefix##name, INFO_##type, NULL }
#define INFO_NAMED(prefix, name, type, constants) \
  { #name, prefix##name, INFO_##type, constants }

/* One clGet...Info call, on an object's payload. */
typedef cl_int (*InfoQuery)(void *self, cl_uint parameter, size_t size, void *value,
                            size_t *needed);

typedef struct {
  InfoQuery query;
  const InfoField *fields;
} InfoTable;

bool name_matches(const char *token, const char *key);
void push_name(lua_State *L, const char *token);
void push_constant(lua_State *L, const Constant *constants, cl_long value);

/* The value for a name that the Lua layer has checked. */
cl_long constant_check(lua_State *L, int index, const Constant *constants);

/* Pushes the field's value, or nil where this driver does not know it. */
void info_push(lua_State *L, InfoQuery query, void *self, const InfoField *field);

#endif
