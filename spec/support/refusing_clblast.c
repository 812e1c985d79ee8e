/* Stands in for CLBlast (as LUNACL_CLBLAST), and refuses every product with a status of its own. */
#include "os/os.h"

enum { INVALID_LOCAL_MEM_USAGE = -2046 };

#define DEFINE_REFUSAL(name) \
  OS_EXPORT int CLBlast##name(void) { \
    return INVALID_LOCAL_MEM_USAGE; \
  }

DEFINE_REFUSAL(SgemmWithTempBuffer)
DEFINE_REFUSAL(SgemmStridedBatched)
DEFINE_REFUSAL(SGemmTempBufferSize)
DEFINE_REFUSAL(ClearCache)
