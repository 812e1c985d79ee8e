#include "graph/description.h"

#include "base/fields.h"

static const char *const kind_names[] = {[NODE_LEAF] = "leaf",
                                         [NODE_SCALAR] = "scalar",
                                         [NODE_INDEX] = "index",
                                         [NODE_OPERATION] = "operation",
                                         [NODE_REDUCTION] = "reduction",
                                         [NODE_VIEW] = "view",
                                         [NODE_PAD] = "pad",
                                         [NODE_GATHER] = "gather",
                                         [NODE_CALL] = "call",
                                         [ENTRY_OUTPUT] = "output",
                                         [ENTRY_PLAN] = "plan",
                                         [ENTRY_INPUT] = "input",
                                         [ENTRY_WHOLE_INPUT] = "whole_input",
                                         [ENTRY_WHOLE_OUTPUT] = "whole_output"};

/* Sets a field to the numbers of the next `count` integers. Lua counts from 1. */
static void set_integers(lua_State *L, const char *field, int *next, int count) {
  lua_createtable(L, count, 0);
  for (int i = 1; i <= count; i++) {
    lua_pushinteger(L, ++*next);
    lua_rawseti(L, -2, i);
  }
  lua_setfield(L, -2, field);
}

static void set_flags(lua_State *L, const char *field, unsigned bits, int count) {
  lua_createtable(L, count, 0);
  for (int axis = 0; axis < count; axis++) {
    lua_pushboolean(L, (int)(bits >> axis & 1));
    lua_rawseti(L, -2, axis + 1);
  }
  lua_setfield(L, -2, field);
}

static void set_axes(lua_State *L, const char *field, const Key *key) {
  lua_createtable(L, key->ndim, 0);
  for (int axis = 0; axis < key->ndim; axis++) {
    lua_pushinteger(L, key->source_axis[axis] + 1);
    lua_rawseti(L, -2, axis + 1);
  }
  lua_setfield(L, -2, field);
}

static void set_operands(lua_State *L, const Key *key) {
  lua_createtable(L, key->operand_count, 0);
  lua_createtable(L, key->operand_count, 0);
  for (int i = 0; i < key->operand_count; i++) {
    lua_pushinteger(L, key->operands[i] + 1);
    lua_rawseti(L, -3, i + 1);
    lua_pushstring(L, key->operand_types[i]->name);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -3, "operand_dtypes");
  lua_setfield(L, -2, "operands");
}

static void set_operation(lua_State *L, const Key *key) {
  field_set_string(L, "name", operations[key->operation].name);
  lua_pushboolean(L, (int)(operations[key->operation].flags & COSTLY));
  lua_setfield(L, -2, "is_costly");
}

static void set_particulars(lua_State *L, const Capture *capture, const Key *key) {
  int next = key->first_integer;
  switch (key->kind) {
  case NODE_OPERATION:
    set_operation(L, key);
    field_set_integer(L, "definition", key->definition);
    break;
  case NODE_REDUCTION:
    set_operation(L, key);
    field_set_string(L, "label", key->label);
    set_flags(L, "is_reduced", key->axes, key->ndim);
    break;
  case NODE_CALL:
    field_set_integer(L, "definition", key->definition);
    field_set_string(L, "label", key->label);
    set_integers(L, "extents", &next, key->ndim);
    break;
  case NODE_SCALAR: set_integers(L, "extents", &next, key->ndim); break;
  case NODE_LEAF:
  case NODE_INDEX:
  case ENTRY_OUTPUT:
  case ENTRY_WHOLE_OUTPUT:
    set_integers(L, "extents", &next, key->ndim);
    set_integers(L, "strides", &next, key->ndim);
    field_set_integer(L, "offset", next + 1);
    break;
  case NODE_VIEW:
  case NODE_PAD:
  case NODE_GATHER: {
    int source_ndim = capture->keys[key->operands[0]].ndim;
    set_integers(L, "extents", &next, key->ndim);
    set_integers(L, "steps", &next, key->ndim);
    set_integers(L, "starts", &next, source_ndim);
    set_axes(L, "source_axes", key);
    set_flags(L, "is_gathered", key->axes, source_ndim);
    field_set_string(L, "border", border_names[key->border]);
    break;
  }
  case ENTRY_PLAN:
    set_integers(L, "extents", &next, key->ndim);
    set_axes(L, "order", key);
    lua_pushboolean(L, key->definition);
    lua_setfield(L, -2, "has_vectors");
    field_set_integer(L, "row_length", next + 1);
    break;
  default: break;
  }
}

void description_push(lua_State *L, const Capture *capture) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  lua_createtable(L, 0, 2);
  push_integers(L, capture->integers, capture->integer_count);
  lua_setfield(L, -2, "integers");
  lua_createtable(L, capture->count, 0);
  for (int i = 0; i < capture->count; i++) {
    const Key *key = &capture->keys[i];
    lua_createtable(L, 0, 12);
    field_set_string(L, "kind", kind_names[key->kind]);
    if (key->dtype) field_set_string(L, "dtype", key->dtype->name);
    lua_pushboolean(L, key->is_result);
    lua_setfield(L, -2, "is_result");
    set_flags(L, "is_unit", key->unit_axes, key->ndim);
    set_operands(L, key);
    set_particulars(L, capture, key);
    lua_rawseti(L, -2, i + 1);
  }
  lua_setfield(L, -2, "entries");
}
