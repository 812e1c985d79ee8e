#include "graph/operation.h"

#define OPERATION_ROW(name, arity, rule, flags) {#name, OP_##name, arity, RULE_##rule, flags},
const Operation operations[OPERATION_COUNT] = {OPERATIONS(OPERATION_ROW)};
