#include "runtime/gates.h"

#include <stdlib.h>

#include "runtime/fence.h"

struct Gates {
  int refs, count;
  Fence *each[];
};

void gates_assign(Gates **slot, Gates *gates) {
  Gates *former = *slot;
  *slot = gates;
  if (gates) gates->refs++;
  if (!former || --former->refs > 0) return;
  for (int i = 0; i < former->count; i++) fence_release(former->each[i]);
  free(former);
}

int gates_count(const Gates *gates) {
  return gates ? gates->count : 0;
}

bool gates_have(const Gates *gates, const Fence *user_event) {
  for (int i = 0; gates && i < gates->count; i++)
    if (gates->each[i] == user_event) return true;
  return false;
}

/* Only the driver knows whether other code has ended an event. */
static bool is_open(Fence *gate) {
  return !(gate->exposed ? fence_poll(gate) : gate->done);
}

bool gates_are_open(const Gates *gates) {
  for (int i = 0; gates && i < gates->count; i++)
    if (is_open(gates->each[i])) return true;
  return false;
}

bool gates_block(const Gates *gates) {
  for (int i = 0; gates && i < gates->count; i++)
    if (fence_is_blocked(gates->each[i])) return true;
  return false;
}

void gates_add(Gates **slot, Fence *user_event) {
  const Gates *former = *slot;
  if (gates_have(former, user_event) || !is_open(user_event)) return;
  int count = gates_count(former);
  Gates *gates = malloc(sizeof *gates + ((size_t)count + 1) * sizeof(Fence *));
  if (!gates) return;
  gates->refs = gates->count = 0;
  for (int i = 0; i < count; i++)
    if (!former->each[i]->done) gates->each[gates->count++] = fence_retain(former->each[i]);
  gates->each[gates->count++] = fence_retain(user_event);
  gates_assign(slot, gates);
}

void gates_join(Gates **slot, Gates *others) {
  if (!*slot && gates_block(others)) gates_assign(slot, others);
  for (int i = 0; others && *slot != others && i < others->count; i++)
    gates_add(slot, others->each[i]);
}
