import Spexc
import Spexc.Literal
import Spexc.Parallel
import Spexc.Recursors

/-!
# What `spexc verify` imports
-/

derive_direct Program.passes Stmt.unsetReads Stmt.races Stmt.forbidden Stmt.unproved Program.affords Program.leaks
  Overlap.isSafe Program.subjects
