/-!
# What a program says about labels
-/

namespace Spexc

/-- What some work does to the labels of text. -/
inductive Mark where
  /-- Work that runs at the same time as other parts of itself. -/
  | concurrent

end Spexc
