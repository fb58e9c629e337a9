# What `npm start` answers with when no key is set. Each key is the name of a step.
draft: The Moon's gravity falls off with distance, and that gradient raises two tidal bulges.
review: { verdict: confusing, advice: Say what a bulge is and drop the word gradient. }
rewrite: >-
  The Moon pulls hardest on the side of the Earth that faces it, so the sea heaps up there.
  It pulls least on the far side, where the sea is left behind in a second heap.
  The Earth turns through both heaps each day, which gives two high tides.
