import Lean.Elab.Command

/-!
# Checking theorems on all cores

The kernel checks the declarations of one environment in order, so each group of theorems gets a copy of its own.
-/

namespace Spexc
open Lean Elab Command

/-- Runs the commands on another thread. Their messages are kept, and their declarations are not. -/
syntax (name := inParallel) "in_parallel " "(" command* ")" : command

@[command_elab inParallel] def elabInParallel : CommandElab := fun stx => do
  let run ← wrapAsyncAsSnapshot (cancelTk? := none) fun () =>
    withScope (fun scope => { scope with opts := Elab.async.set scope.opts false }) (stx[2].getArgs.forM elabCommand)
  logSnapshotTask { stx? := none, cancelTk? := none, task := ← BaseIO.asTask (run ()) }

end Spexc
