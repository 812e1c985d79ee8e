#include "graph/backlog.h"

/* A full backlog is cut between these two places. The range is wide, so that it usually holds a
   whole turn of a loop. */
enum { EARLIEST_CUT = 96, LATEST_CUT = 208 };

/* This many nodes before a cut say where it lies within a turn of a loop. */
enum { CONTEXT_NODES = 16 };

/* A loop that repeats has all its schedules after this many cuts. */
enum { MOST_MISSES = 5 };

/* Heavy nodes are evaluated once memory has grown by this much since the first was made. */
#define GROWTH_BYTES ((size_t)64 << 20)

typedef struct {
  int count;
  Node *nodes[BACKLOG_CAPACITY]; /* Oldest first. */
  int last_use[BACKLOG_CAPACITY];
} Listing;

static bool has_grown(const Queue *queue) {
  return queue->backlog.heavy_count > 0 &&
         queue->runtime->live_bytes > queue->backlog.live_bytes + GROWTH_BYTES;
}

bool backlog_is_due(const Queue *queue) {
  return queue->backlog.count >= BACKLOG_CAPACITY || has_grown(queue);
}

/* A backlog outgrows its capacity only if an evaluation failed. Its oldest nodes are then let go.
 */
static void list_nodes(Queue *queue, Listing *listing) {
  uint64_t visit = ++queue->runtime->graph_visit;
  int count = queue->backlog.count < BACKLOG_CAPACITY ? queue->backlog.count : BACKLOG_CAPACITY;
  Node *node = queue->backlog.latest;
  for (int place = count - 1; place >= 0; place--, node = node->earlier) {
    listing->nodes[place] = node;
    listing->last_use[place] = node->slot = place;
    node->visit = visit;
  }
  while (node) {
    Node *earlier = node->earlier;
    node_leave_backlog(node);
    node = earlier;
  }
  listing->count = count;
  for (int place = 0; place < count; place++)
    for (int i = 0; i < listing->nodes[place]->operand_count; i++) {
      const Node *operand = listing->nodes[place]->operands[i];
      if (operand->kind == NODE_VIEW) operand = operand->operands[0];
      if (operand->visit == visit) listing->last_use[operand->slot] = place;
    }
}

static double bytes_across(const Listing *listing, int cut) {
  double bytes = 0;
  for (int place = 0; place < cut; place++)
    if (listing->last_use[place] >= cut)
      bytes += (double)layout_bytes(&listing->nodes[place]->layout);
  return bytes;
}

static uint64_t context_of(const Listing *listing, int cut) {
  uint64_t hash = 0;
  for (int place = cut - CONTEXT_NODES; place < cut; place++) {
    const Node *node = listing->nodes[place];
    hash =
        hash * 0x9e3779b97f4a7c15U + node->kind + (node->operation ? node->operation->id << 4 : 0);
  }
  return hash;
}

/* The best cut stores the fewest bytes. Among equals the choice depends only on the nodes nearby,
   so a loop is cut at the same place in its turn every time, and needs no new kernels. */
static int choose_cut(const Listing *listing) {
  int best = EARLIEST_CUT;
  double least = bytes_across(listing, best);
  for (int cut = best + 1; cut <= LATEST_CUT; cut++) {
    double bytes = bytes_across(listing, cut);
    if (bytes > least || (bytes == least && context_of(listing, cut) < context_of(listing, best)))
      continue;
    best = cut;
    least = bytes;
  }
  return best;
}

static bool is_storable(const Node *node) {
  return layout_bytes(&node->layout) <= node->queue->context->pool.largest;
}

int backlog_cut(Queue *queue, Node *chosen[BACKLOG_CAPACITY]) {
  Listing listing;
  list_nodes(queue, &listing);
  bool is_full = listing.count == BACKLOG_CAPACITY;
  int cut = is_full ? choose_cut(&listing) : listing.count, count = 0;
  for (int place = 0; place < cut; place++) {
    Node *node = listing.nodes[place];
    /* A heavy node that nothing uses is probably a result that the program keeps for later. */
    bool is_kept = node->is_heavy && node->waiting == 0 && (node->is_summary || !is_full);
    if ((is_kept || listing.last_use[place] >= cut) && is_storable(node)) chosen[count++] = node;
    if (is_full) node_leave_backlog(node);
  }
  queue->backlog.live_bytes = queue->runtime->live_bytes;
  return count;
}

bool backlog_is_irregular(Queue *queue, uint64_t hash, bool has_schedule) {
  Backlog *backlog = &queue->backlog;
  if (has_schedule) {
    backlog->misses = 0;
    return false;
  }
  bool is_repeated = false;
  for (int i = 0; i < REMEMBERED_MISSES; i++) is_repeated |= backlog->missed_hashes[i] == hash;
  backlog->missed_hashes[backlog->misses++ % REMEMBERED_MISSES] = hash;
  return backlog->misses > MOST_MISSES && !is_repeated;
}
