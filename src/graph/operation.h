/* The elementwise operations and their typing rules. Their OpenCL C is in fuse/operations.lua. */
#ifndef LUNACL_OPERATION_H
#define LUNACL_OPERATION_H

#include "types/dtype.h"

enum { MAX_OPERANDS = 3 };

typedef enum {
  RULE_ANY,      /* works in the promoted type */
  RULE_NUMERIC,  /* the same, but bool is refused */
  RULE_COUNTING, /* the same, but bool counts as int8 */
  RULE_BITS,     /* the same, but floats are refused */
  RULE_SHIFT,    /* RULE_COUNTING and RULE_BITS together */
  RULE_FLOAT,    /* integers become float32 */
  RULE_SCALE,    /* a float and an integer */
  RULE_EXPONENT, /* a float gives an int32 */
  RULE_PART,     /* a complex number gives a real one */
  RULE_COMPARE,  /* the promoted type gives a bool */
  RULE_LOGICAL,  /* everything is a bool */
  RULE_SELECT    /* a bool, and two of the promoted type */
} Rule;

typedef struct {
  const char *name;
  int arity;
  Rule rule;
  bool is_costly; /* worth storing rather than computing again for each copy of a broadcast */
} Operation;

/* Ends with a NULL name. */
extern const Operation operations[];

/* Those that the core makes by itself. `merge` takes the first operand where it differs from the
   second, and the third elsewhere. */
extern const Operation operation_cast, operation_merge, operation_square;

const Operation *operation_named(const char *name);

bool operation_takes_complex(const Operation *operation);

/* The random draws, which take a position, a counter and a key; see kernels/random/philox.cl. */
const Operation *operation_drawing(const char *name);

#endif
