/* Questions about the commands that have used some memory. */
#ifndef LUNACL_HISTORY_H
#define LUNACL_HISTORY_H

#include "runtime/fence.h"

void history_clear(History *history);

/* Whether any use passes the test. It stops at the first that does. */
bool history_any(const History *history, bool (*test)(Fence *fence));

bool history_has_ended(const History *history);
bool history_has_failed(const History *history);
bool history_awaits_external_event(const History *history);

/* Whether the work that was to give the memory its first values has been cancelled. */
bool history_lacks_values(const History *history);

#endif
