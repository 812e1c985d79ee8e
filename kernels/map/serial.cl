/* Elementwise work for CPUs: a work-item takes a chunk, in runs that the compiler vectorises.
   Expects transform(s, in, i), which gives the outputs of element i. */

#ifndef CHUNK
#define CHUNK 16384
#endif

KERNEL lunacl_map(STREAM_PARAMETERS) {
  const Streams s = STREAMS;
  const Index first = get_group_id(0) * CHUNK, end = LESSER(first + CHUNK, s.size);
  Cursor c = seek(&s, first);
  for (Index i = first; i < end;) {
    const Index run = run_length(&s, c, end - i);
    for (Index k = 0; k < run; k++) store(&s, c, k, transform(&s, load(&s, c, k), i + k));
    advance(&s, &c, run);
    i += run;
  }
}
