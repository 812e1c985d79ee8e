/* Labels connected components. A mask's rows are packed into words, with the first pixel in the
   lowest bit. Each run of set bits within a word is a node of a union-find forest. The runs are
   numbered in the order of memory, and a tree's root is its first run.

   firsts[w] is the number of runs before word w. Expects PLAIN_POLLS. */

#include "common/prelude.cl"

INLINE uint run_starts(uint word) {
  return word & ~(word << 1);
}

/* Gives the run that holds a set bit. For another bit it gives the run before, which may be -1. */
INLINE int run_at(global const uint *words, global const int *firsts, long w, uint bit) {
  return firsts[w] + popcount(run_starts(words[w]) << (31 - bit)) - 1;
}

/* A parent only ever gets smaller, so a stale one is still an ancestor.
   See QUIRK_REPORTS_PLAIN_POLLS. */
INLINE int parent_of(global int *parents, int run) {
  return PLAIN_POLLS ? ((volatile global int *)parents)[run] : atomic_or(parents + run, 0);
}

/* On the way, this points each run at its grandparent, which keeps the trees flat. */
INLINE int root_of(global int *parents, int run) {
  int parent = parent_of(parents, run);
  while (parent != run) {
    const int grandparent = parent_of(parents, parent);
    if (grandparent != parent) atomic_min(parents + run, grandparent);
    run = parent;
    parent = grandparent;
  }
  return run;
}

/* If another work-item links the later root first, this goes on from what that linked it to. */
INLINE void unite(global int *parents, int a, int b) {
  while ((a = root_of(parents, a)) != (b = root_of(parents, b))) {
    const int later = GREATER(a, b);
    b = LESSER(a, b);
    a = atomic_cmpxchg(parents + later, later, b);
    if (a == later) return;
  }
}

/* Unites the runs of word w with those of word `other` that have a pixel `shift` bits further on.
   `contacts` has a bit for each pixel of word w that has one. */
INLINE void unite_contacts(global const uint *words, global const int *firsts, global int *parents,
                           long w, long other, int shift, uint contacts) {
  for (contacts = run_starts(contacts); contacts != 0; contacts &= contacts - 1) {
    const uint bit = 31 - clz(contacts & -contacts);
    unite(parents, run_at(words, firsts, w, bit), run_at(words, firsts, other, bit + shift));
  }
}

/* Unites word w with word `other` of an earlier row, and with its neighbours if diagonals count. */
INLINE void unite_rows(global const uint *words, global const int *firsts, global int *parents,
                       long w, long other, bool has_diagonals, bool has_left, bool has_right) {
  const uint own = words[w], theirs = words[other], alone = own & ~theirs;
  unite_contacts(words, firsts, parents, w, other, 0, own & theirs);
  if (!has_diagonals) return;
  unite_contacts(words, firsts, parents, w, other, -1, alone & theirs << 1);
  unite_contacts(words, firsts, parents, w, other, 1, alone & theirs >> 1);
  if (has_left)
    unite_contacts(words, firsts, parents, w, other - 1, 31, alone & words[other - 1] >> 31);
  if (has_right)
    unite_contacts(words, firsts, parents, w, other + 1, -31, alone & words[other + 1] << 31);
}
