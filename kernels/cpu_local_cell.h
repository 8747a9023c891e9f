/* One cell of a local alignment in each lane of a CPU's vector. Zero is the type's minimum, so saturation is the floor.
 *
 * With ONE_GAP, one gap state stands for both E and F, for 7 instructions a cell in place of 9. A gap may then turn a
 * corner without being opened again, which raises no score if no pair costs more than the two extensions that would go
 * round it. Define that and the type `scores` first. */

/* Returns H. `e` and `f` come in as the gaps that end in this cell, and leave as those that end right of it and below
 * it. A best alignment ends in a pair, so the caller need only look at `paired`. */
INLINE scores score_local_cell(scores paired, scores *e, scores *f, scores open, scores extend)
{
#if ONE_GAP
    /* An opening here is below `paired`, so it may join the gaps before H is taken. E comes last, as it is ready last.
     */
    const scores gap = VECTOR_MAX(VECTOR_MAX(VECTOR_SUBTRACT_SATURATED(paired, open - extend), *f), *e);

    *e = *f = VECTOR_SUBTRACT_SATURATED(gap, extend);
    return VECTOR_MAX(paired, gap);
#else
    /* E is left out of `opened`: that shortens the chain of dependencies, and a gap in one sequence next to a gap in
     * the other scores the same in either order. */
    const scores down = VECTOR_MAX(paired, *f), opened = VECTOR_SUBTRACT_SATURATED(down, open);
    const scores h = VECTOR_MAX(down, *e);

    *e = VECTOR_MAX(VECTOR_SUBTRACT_SATURATED(*e, extend), opened);
    *f = VECTOR_MAX(VECTOR_SUBTRACT_SATURATED(*f, extend), opened);
    return h;
#endif
}
