/* A queue's backlog is its nodes that have never been computed, in the order that they were made.
   A program that never asks for a value would let them pile up, so this chooses some to evaluate.
   Nothing here calls Lua. */
#ifndef LUNACL_BACKLOG_H
#define LUNACL_BACKLOG_H

#include "graph/node.h"

enum { BACKLOG_CAPACITY = 256 };

/* Whether the backlog is full, or may be keeping much memory alive. */
bool backlog_is_due(const Queue *queue);

/* Shortens a backlog that is due. Gives the number of nodes that must now be evaluated, and puts
   them in `chosen`, uncounted. */
int backlog_cut(Queue *queue, Node *chosen[BACKLOG_CAPACITY]);

/* Notes a cut, given the hash of its capture. Gives true if cuts keep coming out different, as when
   a loop branches on its data. Fusing each of them would build new kernels for ever. */
bool backlog_is_irregular(Queue *queue, uint64_t hash, bool has_schedule);

#endif
