import Lean.Util.CollectAxioms
import Lean.DeclarationRange
import Lean.Elab.BuiltinEvalCommand

/-!
# The axioms that a user's own proofs depend on
-/

namespace Spexc
open Lean

/-- Prints a JSON line for each declaration that is written in a module: its name, line and axioms. -/
def audit (module : Name) : CoreM Unit := do
  let env ← getEnv
  let some index := env.getModuleIdx? module | throwError "there is no module {module}"
  for declaration in env.header.moduleData[index.toNat]!.constants do
    if let some ranges ← findDeclarationRanges? declaration.name then
      let axioms := (← collectAxioms declaration.name).map toString
      let isTheorem := declaration matches .thmInfo _
      IO.println (toJson (toString (privateToUserName declaration.name), ranges.selectionRange.pos.line, isTheorem, axioms)).compress

end Spexc
