#include "graph/backlog.h"

#include <string.h>

/* A cut is looked for between these sixteenths of a full backlog. The range is wide, so that it
   usually holds a whole turn of a loop. */
enum { EARLIEST_CUT = 6, LATEST_CUT = 13 };

/* This many nodes before a cut say where it lies within a turn of a loop. */
enum { CONTEXT_NODES = 16 };

enum { LEAST_GARBAGE = 6, CUTS_AFTER_GARBAGE = 1024 };

/* A loop that repeats has all its schedules after this many cuts. */
enum { MOST_MISSES = 5 };

/* Heavy nodes are evaluated once memory has grown by this much since the first was made. */
#define GROWTH_BYTES ((size_t)64 << 20)

typedef struct {
  int count;
  Node *nodes[BACKLOG_CAPACITY]; /* Oldest first. */
  int last_use[BACKLOG_CAPACITY];
  double bytes_across[BACKLOG_CAPACITY + 1]; /* What a cut before each place would store. */
} Listing;

static bool has_grown(const Queue *queue) {
  return queue->backlog.heavy_count > 0 &&
         queue->runtime->live_bytes > queue->backlog.live_bytes + GROWTH_BYTES;
}

bool backlog_is_due(const Queue *queue) {
  return queue->backlog.count >= BACKLOG_CAPACITY || has_grown(queue);
}

static Node *operand_past_view(const Node *node, int place) {
  Node *operand = node->operands[place];
  return operand->kind == NODE_VIEW ? operand->operands[0] : operand;
}

static void find_last_uses(Runtime *runtime, Listing *listing) {
  uint64_t visit = ++runtime->graph_visit;
  for (int place = 0; place < listing->count; place++) {
    Node *node = listing->nodes[place];
    listing->last_use[place] = node->slot = place;
    node->visit = visit;
    for (int i = 0; i < node->operand_count; i++) {
      const Node *operand = operand_past_view(node, i);
      if (operand->visit == visit) listing->last_use[operand->slot] = place;
    }
  }
}

/* A backlog outgrows its capacity only if an evaluation failed. Its oldest nodes then leave. */
static void list_nodes(Queue *queue, Listing *listing) {
  listing->count =
      queue->backlog.count < BACKLOG_CAPACITY ? queue->backlog.count : BACKLOG_CAPACITY;
  Node *node = queue->backlog.latest;
  for (int place = listing->count - 1; place >= 0; place--, node = node->earlier)
    listing->nodes[place] = node;
  while (node) {
    Node *earlier = node->earlier;
    node_leave_backlog(node);
    node = earlier;
  }
}

/* Lists the nodes that the latest ones need. Others may be garbage, which comes and goes with the
   collector, and so would hide where a loop repeats. */
static void list_needed(Runtime *runtime, const Listing *all, Listing *needed) {
  uint64_t visit = ++runtime->graph_visit;
  for (int place = all->count - 1; place >= 0; place--) {
    Node *node = all->nodes[place];
    if (place >= all->count * LATEST_CUT / 16) node->visit = visit;
    for (int i = 0; i < node->operand_count && node->visit == visit; i++)
      operand_past_view(node, i)->visit = visit;
  }
  needed->count = 0;
  for (int place = 0; place < all->count; place++)
    if (all->nodes[place]->visit == visit) needed->nodes[needed->count++] = all->nodes[place];
}

static void measure_cuts(Listing *listing) {
  double *bytes = memset(listing->bytes_across, 0, sizeof listing->bytes_across);
  for (int place = 0; place < listing->count; place++) {
    double own = (double)layout_bytes(&listing->nodes[place]->layout);
    bytes[place + 1] += own;
    bytes[listing->last_use[place] + 1] -= own;
  }
  for (int cut = 1; cut <= listing->count; cut++) bytes[cut] += bytes[cut - 1];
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
static int best_cut(const Listing *listing) {
  const double *bytes = listing->bytes_across;
  int best = listing->count * EARLIEST_CUT / 16;
  for (int cut = best + 1; cut <= listing->count * LATEST_CUT / 16; cut++)
    if (bytes[cut] < bytes[best] ||
        (bytes[cut] == bytes[best] && context_of(listing, cut) >= context_of(listing, best)))
      best = cut;
  return best;
}

/* Call once for each cut. The collector frees nodes in bursts, so one burst counts for many cuts.
 */
static bool leaves_garbage(Backlog *backlog) {
  if (backlog->freed_count >= LEAST_GARBAGE) backlog->cuts_with_garbage = CUTS_AFTER_GARBAGE;
  backlog->freed_count = 0;
  if (backlog->cuts_with_garbage == 0) return false;
  backlog->cuts_with_garbage--;
  return true;
}

/* Gives the first node after the cut. Scheduling many turns of a loop together saves no launch if
   they have reductions, and gives ever new graphs if they leave garbage. Then the cut moves back by
   whole turns. */
static const Node *choose_cut(Queue *queue, const Listing *all) {
  Listing listing;
  bool moves_back = leaves_garbage(&queue->backlog);
  if (moves_back) list_needed(queue->runtime, all, &listing);
  if (!moves_back || listing.count < all->count / 2) listing = *all;
  find_last_uses(queue->runtime, &listing);
  measure_cuts(&listing);
  int best = best_cut(&listing);
  uint64_t context = context_of(&listing, best);
  for (int cut = 1; cut < best; cut++) {
    moves_back |= listing.nodes[cut - 1]->kind == NODE_REDUCTION;
    if (moves_back && cut >= CONTEXT_NODES &&
        listing.bytes_across[cut] <= listing.bytes_across[best] &&
        context_of(&listing, cut) == context)
      return listing.nodes[cut];
  }
  return listing.nodes[best];
}

static bool is_storable(const Node *node) {
  return layout_bytes(&node->layout) <= node->queue->context->pool.largest;
}

int backlog_cut(Queue *queue, Node *chosen[BACKLOG_CAPACITY]) {
  Listing listing;
  list_nodes(queue, &listing);
  bool is_full = listing.count == BACKLOG_CAPACITY;
  const Node *first_left = is_full ? choose_cut(queue, &listing) : NULL;
  find_last_uses(queue->runtime, &listing);
  int cut = first_left ? first_left->slot : listing.count, count = 0;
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
