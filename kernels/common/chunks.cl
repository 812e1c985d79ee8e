/* A launch has rows of `length` elements, and each row is cut into `chunks` chunks of `chunk_size`.
   A work-group takes one chunk. Expects Index. */

/* Chunk number `index` of a row holds the elements in [first, end) of the whole array. */
typedef struct {
  Index row, index, first, end;
} Chunk;

INLINE Chunk chunk_of_group(Index length, Index chunk_size, Index chunks) {
  const Index row = (Index)get_group_id(0) / chunks, index = (Index)get_group_id(0) % chunks;
  const Index first = row * length + index * chunk_size;
  const Chunk chunk = {row, index, first, first + LESSER(chunk_size, length - index * chunk_size)};
  return chunk;
}
