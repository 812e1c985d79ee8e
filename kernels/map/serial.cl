/* Elementwise work for CPUs: a work-item takes its share, in runs that the compiler vectorises.
   Expects transform(s, in, i), which gives the outputs of element i. */

KERNEL lunacl_map(STREAM_PARAMETERS) {
  const Streams s = STREAMS;
  /* Chunks of whole cache lines, where there is enough work for that. */
  const Index share = PIECES(s.size, get_num_groups(0));
  const Index chunk = share > 1024 ? PIECES(share, 64) * 64 : share;
  const Index first = get_group_id(0) * chunk, end = LESSER(first + chunk, s.size);
  Cursor c = seek(&s, first);
  for (Index i = first; i < end;) {
    const Index run = run_length(&s, c, end - i);
    for (Index k = 0; k < run; k++) store(&s, c, k, transform(&s, load(&s, c, k), i + k));
    advance(&s, &c, run);
    i += run;
  }
}
