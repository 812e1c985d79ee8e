#include "api/elementwise.h"

#include <math.h>
#include <string.h>

#include "api/convert.h"
#include "api/sharded.h"
#include "graph/evaluate.h"
#include "types/nested.h"
#include "types/value.h"

/* One operation being applied. Operand i is at stack index i + 1. */
typedef struct {
  const Operation *operation;
  Queue *queue;
  Shape shape;
  const DType *dtype;
  Array *arrays[MAX_OPERANDS]; /* NULL stands for a Lua scalar. */
  const DType *types[MAX_OPERANDS];
  uint64_t scalars[MAX_OPERANDS];
  int halves; /* Twice the exponent of a small power. */
} Call;

typedef struct {
  OperationId id;
  const char *metamethod, *symbol;
} Operator;

static const Operator operators[] = {
    {OP_add, "__add", "+"},   {OP_sub, "__sub", "-"},    {OP_mul, "__mul", "*"},
    {OP_div, "__div", "/"},   {OP_idiv, "__idiv", "//"}, {OP_mod, "__mod", "%"},
    {OP_pow, "__pow", "^"},   {OP_band, "__band", "&"},  {OP_bor, "__bor", "|"},
    {OP_bxor, "__bxor", "~"}, {OP_shl, "__shl", "<<"},   {OP_shr, "__shr", ">>"},
    {OP_neg, "__unm", "-"},   {OP_bnot, "__bnot", "~"}};

static const Operator *operator_of(const Operation *operation) {
  for (size_t i = 0; i < COUNT_OF(operators); i++)
    if (operators[i].id == operation->id) return &operators[i];
  return NULL;
}

/* The operation as the user wrote it, for error messages. */
static const char *spelling(const Operation *operation) {
  return operator_of(operation) ? operator_of(operation)->symbol : operation->name;
}

static bool is_operation(const Call *call, OperationId id) {
  return call->operation->id == id;
}

static Array *push_result(lua_State *L, Call *call) {
  int arity = call->operation->arity;
  Array *result = array_new(L, call->queue, call->dtype, &call->shape);
  Node *operands[MAX_OPERANDS];
  for (int i = 0; i < arity; i++)
    operands[i] = call->arrays[i] ? array_node(call->arrays[i])
                                  : node_scalar(call->queue->runtime, call->types[i], &(Shape){0},
                                                call->scalars[i]);
  /* The application may change shared memory at any time, so that is read now. */
  bool is_shared = false;
  for (int i = 0; i < arity; i++) is_shared |= call->arrays[i] && array_is_shared(call->arrays[i]);
  Node *node = node_operation(call->operation, call->dtype, &call->shape, operands, call->types);
  if (node) node->definition = call->halves;
  array_defer(L, result, node, is_shared);
  return result;
}

Array *elementwise_push(lua_State *L, const Operation *operation, const DType *dtype,
                        Array *const *arrays, const DType *const *operand_types) {
  Call call = {operation, arrays[0]->queue, arrays[0]->layout.shape, dtype, {0}, {0}, {0}, 0};
  for (int i = 0; i < operation->arity && i < MAX_OPERANDS; i++) {
    call.arrays[i] = arrays[i];
    call.types[i] = operand_types[i];
  }
  return push_result(L, &call);
}

/* Whether float32 would round the integers that are compared, where float64 is there to use. */
static bool compares_wide_integers(const Call *call) {
  if (call->operation->rule != RULE_COMPARE || !call->queue->has_float64) return false;
  for (int i = 0; i < call->operation->arity; i++) {
    const DType *dtype = call->arrays[i] ? call->arrays[i]->layout.dtype : &dtype_bool;
    if (dtype_is_integer(dtype) && dtype->size >= 4) return true;
  }
  return false;
}

/* 1 if the operation keeps the lesser operand, -1 if the greater, and else 0. */
static int bounding_side(const Call *call) {
  if (is_operation(call, OP_minimum) || is_operation(call, OP_fmin)) return 1;
  return is_operation(call, OP_maximum) || is_operation(call, OP_fmax) ? -1 : 0;
}

/* A list is typed beside the other operands, unless it is a mask or an exponent. */
static Array *push_list(lua_State *L, const Call *call, int place) {
  Rule rule = call->operation->rule;
  const DType *beside = &dtype_bool;
  bool is_apart = (rule == RULE_SELECT && place == 0) || rule == RULE_SCALE;
  for (int i = rule == RULE_SELECT; i < call->operation->arity && !is_apart; i++) {
    const DType *next = call->arrays[i] ? call->arrays[i]->layout.dtype : beside;
    const DType *both = dtype_is_scalar(next) ? dtype_promote(beside, next) : NULL;
    if (both) beside = both;
  }
  const DType *dtype = nested_dtype_beside(L, place + 1, beside);
  if (dtype == &dtype_float32 && compares_wide_integers(call)) dtype = &dtype_float64;
  /* As with a single number, a negative entry beside uint64 is a bit pattern here. */
  if (rule == RULE_BITS && !dtype_promote(beside, dtype)) dtype = beside;
  if (!is_apart && rule != RULE_COMPARE && rule != RULE_LOGICAL && !bounding_side(call))
    nested_check_overflow(L, place + 1, dtype);
  return array_from_value(L, place + 1, call->queue, dtype);
}

/* Replaces each list among the operands with an array. The arrays are found first, because a list's
   metamethods may release them. A sharded operand counts as its first piece. */
static void find_arrays(lua_State *L, Call *call) {
  int arity = call->operation->arity;
  for (int i = 0; i < arity; i++) {
    call->arrays[i] = array_test(L, i + 1);
    if (!call->arrays[i]) call->arrays[i] = sharded_first_piece(L, i + 1);
    if (call->arrays[i] && !call->queue) call->queue = call->arrays[i]->queue;
  }
  for (int i = 0; call->queue && i < arity; i++) {
    if (!lua_istable(L, i + 1)) continue;
    call->arrays[i] = push_list(L, call, i);
    lua_replace(L, i + 1);
  }
}

static void check_operands(lua_State *L, Call *call) {
  int arity = call->operation->arity;
  if (call->operation->rule == RULE_SELECT && lua_isboolean(L, 1))
    fail(L, "the mask is the Lua value %s: == compares identity, so use :eq", describe(L, 1));
  if (!call->queue)
    fail(L, "'%s' needs an array, or numbers alone, got %s", spelling(call->operation),
         describe(L, lua_type(L, 1) == LUA_TNUMBER ? arity : 1));
  for (int i = 0; i < arity; i++) {
    int type = lua_type(L, i + 1);
    if (type == LUA_TNUMBER || type == LUA_TBOOLEAN) continue;
    const Array *array = call->arrays[i];
    if (!array)
      fail(L, "operand %d of '%s' must be an array or a number, got %s", i + 1,
           spelling(call->operation), describe(L, i + 1));
    array_check_context(L, array, call->queue);
    if (!dtype_is_scalar(array->layout.dtype))
      fail(L, "'%s' does not work on %s; take a :field, or use cl.elementwise",
           spelling(call->operation), array->layout.dtype->name);
    if (!shape_broadcast(&call->shape, &array->layout.shape))
      fail(L, "cannot broadcast shapes %s and %s for '%s'", shape_describe(L, &call->shape),
           shape_describe(L, &array->layout.shape), spelling(call->operation));
  }
}

/* A Lua scalar takes the arrays' type unless it is of a higher kind. */
static const DType *promote(lua_State *L, const Call *call, int first, int end) {
  const DType *common = &dtype_bool;
  for (int i = first; i < end; i++) {
    if (!call->arrays[i]) continue;
    const DType *next = call->arrays[i]->layout.dtype, *both = dtype_promote(common, next);
    if (!both)
      fail(L, "no type holds both %s and %s; convert one with :astype", common->name, next->name);
    common = both;
  }
  for (int i = first; i < end; i++) {
    if (lua_type(L, i + 1) != LUA_TNUMBER || common->category >= FLOATING) continue;
    if (!lua_isinteger(L, i + 1))
      common = &dtype_float32;
    else if (common->category == BOOLEAN)
      common = &dtype_int64;
  }
  return common;
}

static void choose_types(lua_State *L, Call *call) {
  Rule rule = call->operation->rule;
  int arity = call->operation->arity;
  const DType *type = rule == RULE_LOGICAL
                          ? &dtype_bool
                          : promote(L, call, rule == RULE_SELECT, rule == RULE_SCALE ? 1 : arity);
  if (type->category == COMPLEX && !(call->operation->flags & ON_COMPLEX))
    fail(L, "'%s' does not work on %s; take :real(), :imag() or :abs()", spelling(call->operation),
         type->name);
  if (type->category == FLOATING && (rule == RULE_BITS || rule == RULE_SHIFT))
    fail(L, "'%s' needs integers, got %s", spelling(call->operation), type->name);
  if (type->category == BOOLEAN && rule == RULE_NO_BOOL)
    fail(L, "'%s' does not work on bool; use ~, or convert with :astype",
         spelling(call->operation));
  if (type->category == BOOLEAN && (rule == RULE_NUMBER || rule == RULE_SHIFT)) type = &dtype_int8;
  if (type->category < FLOATING &&
      (rule == RULE_FLOAT || rule == RULE_SCALE || rule == RULE_EXPONENT))
    type = &dtype_float32;
  if (rule == RULE_PAIR) type = dtype_promote(type, &dtype_float32);
  if (type == &dtype_float32 && compares_wide_integers(call)) type = &dtype_float64;
  /* A Lua number stays real beside complex operands. */
  const DType *part = type->category == COMPLEX ? type->element : type;
  for (int i = 0; i < arity; i++) call->types[i] = call->arrays[i] ? type : part;
  if (rule == RULE_PART) type = part;
  if (rule == RULE_PAIR) type = dtype_promote(type, &dtype_complex64);
  if (rule == RULE_SELECT) call->types[0] = &dtype_bool;
  if (rule == RULE_SCALE) {
    const DType *own = call->arrays[1] ? call->arrays[1]->layout.dtype : &dtype_int32;
    call->types[1] = dtype_is_integer(own) ? own : &dtype_int32;
  }
  call->dtype = rule == RULE_COMPARE ? &dtype_bool : rule == RULE_EXPONENT ? &dtype_int32 : type;
}

/* A bound beyond the type's range limits nothing, so the end of the range can stand for it. */
static void saturate_bound(lua_State *L, const Call *call, int place) {
  const DType *dtype = call->types[place];
  int side = bounding_side(call);
  if (side == 0) return;
  double number = lua_tonumber(L, place + 1);
  if (dtype_is_integer(dtype) && lua_isinteger(L, place + 1)) {
    lua_Integer value = lua_tointeger(L, place + 1);
    lua_Integer end = side > 0 ? greatest_integer(dtype) : least_integer(dtype);
    lua_pushinteger(L, (side > 0 ? value > end : value < end) ? end : value);
  } else if (side * number > 0 && value_overflows(number, dtype)) {
    lua_pushnumber(L, side * HUGE_VAL);
  } else {
    return;
  }
  lua_replace(L, place + 1);
}

/* Whether the operand only gives a sign or a direction. */
static bool gives_direction(const Call *call, int place) {
  return place == 1 && (is_operation(call, OP_copysign) || is_operation(call, OP_nextafter));
}

/* A factor that is too small for the arrays' type may still give a result that fits. Then the
   operation is worked in a wider type, and this gives the type to round its result to. */
static const DType *widen_for_tiny_numbers(lua_State *L, Call *call) {
  Rule rule = call->operation->rule;
  bool has_tiny = false;
  for (int i = 0; i < call->operation->arity; i++)
    has_tiny |= !call->arrays[i] && !gives_direction(call, i) &&
                value_underflows(lua_tonumber(L, i + 1), call->types[i]);
  if (!has_tiny || !(rule == RULE_FLOAT || rule == RULE_NUMBER || is_operation(call, OP_mul)) ||
      is_operation(call, OP_nextafter))
    return NULL;
  const DType *narrow = call->dtype, *wide = narrow->size == 2 ? &dtype_float32 : &dtype_float64;
  if (wide->needs_float64 && !call->queue->has_float64) return NULL;
  for (int i = 0; i < call->operation->arity; i++)
    call->types[i] = dtype_promote(call->types[i], wide);
  call->dtype = dtype_promote(narrow, wide);
  return narrow;
}

static void convert_scalars(lua_State *L, Call *call) {
  for (int i = 0; i < call->operation->arity; i++) {
    if (call->arrays[i]) continue;
    saturate_bound(L, call, i);
    double number = lua_tonumber(L, i + 1);
    /* Storing wraps a negative number into uint64, which is right only for a bit pattern. */
    bool wraps =
        call->types[i]->category == UNSIGNED && call->operation->rule != RULE_BITS && number < 0;
    if (wraps || (value_overflows(number, call->types[i]) && !gives_direction(call, i)))
      fail(L, "%s does not fit in %s", describe(L, i + 1), call->types[i]->name);
    Conversion conversion = lua_isboolean(L, i + 1) ? CAST : EXACT;
    const char *problem = value_try_store(L, i + 1, call->types[i], conversion, &call->scalars[i]);
    if (problem) fail(L, "%s", problem);
  }
}

/* Within these bounds, multiplications and a root keep the error that OpenCL allows `pow`. */
enum { LEAST_HALVES = -8, MOST_HALVES = 16 };

static void simplify_power(lua_State *L, Call *call) {
  double halves = 2 * lua_tonumber(L, 2);
  bool is_small = halves >= LEAST_HALVES && halves <= MOST_HALVES && halves == (int)halves;
  if (halves == 1) {
    call->operation = &operations[OP_sqrt];
  } else if (is_small && (call->dtype->category == FLOATING ? halves != 0 : halves > 0) &&
             (call->dtype->category != COMPLEX || halves == 4)) {
    call->operation = &operations[OP_small_power];
    call->halves = (int)halves;
  } else if (lua_isinteger(L, 2) && call->dtype->category == FLOATING && call->dtype->size < 8 &&
             fabs(halves) > (call->dtype->size == 2 ? 0x1p12 : 0x1p25)) {
    /* The array's own type would round this exponent, and so could make an odd one even. */
    call->operation = &operations[OP_pown];
    call->types[1] = &dtype_int64;
  }
}

/* A count need not fit the type: it may be negative, or wider than any element. */
static void normalise_shift(lua_State *L, Call *call) {
  int is_whole = 0;
  lua_Integer count = lua_tointegerx(L, 2, &is_whole);
  if (!is_whole) return;
  if (count < 0) call->operation = &operations[is_operation(call, OP_shl) ? OP_shr : OP_shl];
  lua_pushinteger(L, count <= -64 || count >= 64 ? 64 : count < 0 ? -count : count);
  lua_replace(L, 2);
}

typedef enum { BELOW = -1, SAME = 0, ABOVE = 1, UNORDERED = 2 } Side;

static Side compare_top_with(lua_State *L, int index) {
  if (lua_compare(L, -1, index, LUA_OPEQ)) return SAME;
  if (lua_compare(L, -1, index, LUA_OPLT)) return BELOW;
  return lua_compare(L, index, -1, LUA_OPLT) ? ABOVE : UNORDERED;
}

/* Pushes a value of the type such that no other lies between it and the number. */
static void push_neighbour(lua_State *L, int index, const DType *dtype) {
  uint64_t bytes = 0;
  if (dtype->category == FLOATING) {
    value_store(L, index, dtype, &bytes);
    value_push(L, dtype, &bytes);
    return;
  }
  double number = lua_tonumber(L, index);
  lua_Integer least = least_integer(dtype), greatest = greatest_integer(dtype);
  if (lua_isinteger(L, index)) {
    lua_Integer value = lua_tointeger(L, index);
    lua_pushinteger(L, value < least ? least : value > greatest ? greatest : value);
  } else if (!(number > (double)least)) {
    lua_pushinteger(L, least);
  } else if (number < (double)greatest) {
    lua_pushinteger(L, (lua_Integer)number);
  } else if (dtype->category == UNSIGNED && dtype->size == 8) {
    lua_pushnumber(L, number < 0x1p64 ? number : 0x1p64); /* Storing it saturates. */
  } else {
    lua_pushinteger(L, greatest);
  }
}

static int push_constant_mask(lua_State *L, const Call *call, bool value) {
  uint64_t bytes = 0;
  memcpy(&bytes, &(uint8_t){value}, 1);
  Array *mask = array_new(L, call->queue, &dtype_bool, &call->shape);
  array_set_node(L, mask, node_scalar(call->queue->runtime, &dtype_bool, &call->shape, bytes));
  return 1;
}

/* Comparing with a Lua number is mathematical, though done in the array's own type. A float meets
   a float array as that array would hold it, so that 0.1 equals 0.1. */
static int compare_with_number(lua_State *L, Call *call, const DType *dtype, int number) {
  if (dtype->category == BOOLEAN) dtype = &dtype_uint8;
  push_neighbour(L, number, dtype);
  Side side = compare_top_with(L, number);
  bool is_float = !lua_isinteger(L, number);
  if (dtype->category == FLOATING && is_float && !isinf(lua_tonumber(L, -1))) side = SAME;
  if (dtype->category == UNSIGNED && lua_tonumber(L, number) >= 0x1p64) side = BELOW;
  if (side != SAME) {
    bool is_order = !is_operation(call, OP_eq) && !is_operation(call, OP_ne);
    if (!is_order || side == UNORDERED)
      return push_constant_mask(L, call, is_operation(call, OP_ne));
    bool is_less = is_operation(call, OP_lt) || is_operation(call, OP_le);
    bool array_is_lower = is_less == (number == 2);
    bool admits_neighbour = array_is_lower == (side == BELOW);
    call->operation = &operations[is_less ? (admits_neighbour ? OP_le : OP_lt)
                                          : (admits_neighbour ? OP_ge : OP_gt)];
  }
  value_store(L, -1, dtype, &call->scalars[number - 1]);
  call->types[0] = call->types[1] = dtype;
  call->dtype = &dtype_bool;
  push_result(L, call);
  return 1;
}

static bool has_only_numbers(lua_State *L) {
  for (int i = lua_gettop(L); i > 0; i--)
    if (lua_type(L, i) != LUA_TNUMBER && !lua_isboolean(L, i)) return false;
  return true;
}

typedef enum { AS_FUNCTION, AS_METHOD, AS_OPERATOR } Form;

static int apply(lua_State *L) {
  Call call = {.operation = lua_touserdata(L, lua_upvalueindex(1))};
  int arity = call.operation->arity;
  Rule rule = call.operation->rule;
  /* Lua hands a unary operator its operand twice. */
  int given = lua_gettop(L);
  Form form = (Form)lua_tointeger(L, lua_upvalueindex(2));
  if (form == AS_METHOD && has_only_numbers(L))
    fail(L, "%s: the first argument must be an array, got %s; call methods with a colon",
         call.operation->name, describe(L, 1));
  if (given != arity && form != AS_OPERATOR)
    fail(L, "'%s' takes %d operand%s, got %d%s", call.operation->name, arity, arity > 1 ? "s" : "",
         given, given > arity && lua_istable(L, given) ? describe_extra(L, given) : "");
  lua_settop(L, arity);
  if (has_only_numbers(L)) {
    lua_pushstring(L, call.operation->name);
    lua_insert(L, 1);
    hook_call(L, HOOK_APPLY_TO_NUMBERS, arity + 1);
    return 1;
  }
  find_arrays(L, &call);
  if (sharded_spread(L)) return 1;
  check_operands(L, &call);
  bool has_number = arity == 2 && lua_type(L, 2) == LUA_TNUMBER;
  const Array *compared = call.arrays[has_number ? 0 : 1];
  if (rule == RULE_COMPARE && (has_number || lua_type(L, 1) == LUA_TNUMBER) && compared &&
      compared->layout.dtype->category != COMPLEX)
    return compare_with_number(L, &call, compared->layout.dtype, has_number ? 2 : 1);
  if (has_number && rule == RULE_SHIFT) normalise_shift(L, &call);
  choose_types(L, &call);
  if (has_number && is_operation(&call, OP_pow)) simplify_power(L, &call);
  const DType *narrow = widen_for_tiny_numbers(L, &call);
  convert_scalars(L, &call);
  Array *result = push_result(L, &call);
  if (narrow) elementwise_push(L, &operations[OP_cast], narrow, &result, &narrow);
  return 1;
}

static void push_function(lua_State *L, const Operation *operation, Form form) {
  lua_pushlightuserdata(L, (void *)operation);
  lua_pushinteger(L, form);
  lua_pushcclosure(L, apply, 2);
}

/* (array, dtype) */
static int l_cast(lua_State *L) {
  if (sharded_spread(L)) return 1;
  Array *array = array_check(L, 1);
  const DType *from = array->layout.dtype, *to = dtype_check(L, 2);
  if (from != to && !(dtype_is_scalar(from) && dtype_is_scalar(to)))
    fail(L, "cannot convert %s to %s", from->name, to->name);
  elementwise_push(L, &operations[OP_cast], to, &array, &to);
  return 1;
}

/* (array, real dtype of the same size) gives the same bits as that dtype, without a view. */
static int l_bitcast(lua_State *L) {
  if (sharded_spread(L)) return 1;
  Array *array = array_check(L, 1);
  const DType *from = array->layout.dtype, *to = dtype_check(L, 2);
  luaL_argcheck(L, from->size == to->size && from->category < COMPLEX && to->category < COMPLEX, 2,
                "does not fit");
  elementwise_push(L, &operations[OP_bitcast], to, &array, &from);
  return 1;
}

/* (name, dtype, and three uint64 arrays of which the first has the shape) */
static int l_draw(lua_State *L) {
  static const char *const names[] = {"random_bits",  "random_uniform", "random_normal",
                                      "random_up_to", "random_poisson", NULL};
  const Operation *operation = &operations[OP_random_bits + luaL_checkoption(L, 1, NULL, names)];
  const DType *word = dtype_find(L, "uint64");
  elementwise_push(L, operation, dtype_check(L, 2),
                   (Array *[MAX_OPERANDS]){array_check(L, 3), array_check(L, 4), array_check(L, 5)},
                   (const DType *[MAX_OPERANDS]){word, word, word});
  return 1;
}

static void add_operators(lua_State *L, const Kind *kind) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, kind);
  for (size_t i = 0; i < COUNT_OF(operators); i++) {
    push_function(L, &operations[operators[i].id], AS_OPERATOR);
    lua_setfield(L, -2, operators[i].metamethod);
  }
  lua_pop(L, 1);
}

static void push_named_operations(lua_State *L, Form form) {
  lua_newtable(L);
  for (const Operation *operation = operations; operation < operations + OPERATION_COUNT;
       operation++) {
    /* Operators get no named function, except `pow`, which OpenCL C has too. */
    if (operation->flags & INTERNAL || (operator_of(operation) && operation->id != OP_pow))
      continue;
    push_function(L, operation, form);
    lua_setfield(L, -2, operation->name);
  }
}

void elementwise_open(lua_State *L) {
  lua_pushcfunction(L, l_draw);
  lua_setfield(L, -2, "draw");
  lua_pushcfunction(L, l_bitcast);
  lua_setfield(L, -2, "bitcast");
  lua_pushcfunction(L, l_cast);
  lua_setfield(L, -2, "cast");
  lua_newtable(L);
  for (int id = 0; id < OPERATION_COUNT; id++) {
    lua_pushinteger(L, operations[id].arity);
    lua_setfield(L, -2, operations[id].name);
  }
  lua_setfield(L, -2, "operand_counts");
  push_named_operations(L, AS_FUNCTION);
  lua_setfield(L, -2, "operations");
  push_named_operations(L, AS_METHOD);
  lua_setfield(L, -2, "operation_methods");
  add_operators(L, &array_kind);
  add_operators(L, &sharded_kind);
}
