import Spexc.Check.Contracts
import Spexc.Check.Definedness
import Spexc.Check.Interference
import Spexc.Check.Overlap
import Spexc.Check.Tools
import Spexc.Check.Untrusted

/-!
# Why a theorem fails

`spexc verify` evaluates `report` to point at the YAML. No theorem depends on it.
-/

namespace Spexc

/-- `decide +kernel`, without the elaborator's own attempt to explain a failure, which takes minutes. -/
macro "run_checker" : tactic =>
  `(tactic| first | decide +kernel | fail "the checker does not pass this program; `spexc verify` says why")

/-- Prints a JSON line for each fault: the theorem, the module, the line and column, the variables, and the text. -/
def Program.report (p : Program) (permitted : Tools) : IO Unit := do
  for (name, check) in [("readsOnlySet", Stmt.unsetReads), ("raceFree", Stmt.races),
      ("callsOnly", Stmt.forbidden permitted), ("meetsRequires", Stmt.unproved (.written "")),
      ("rulingsHold", Stmt.unproved .ruling), ("boundsHold", Stmt.unproved .bound)] do
    for (module, index) in p.modules.zipIdx do
      for { site, variables, text } in check module.body do
        let members := (List.range (variables.log2 + 1)).filter variables.testBit
        IO.println s!"[\"{name}\", {index}, {site.line}, {site.column}, {members}, {text.toList.map Char.toNat}]"

/-- Prints a line in the same form for each overlap that loses a dependency, with its index in place of the module. -/
def reportOverlaps (overlaps : List Overlap) : IO Unit := do
  for (overlap, index) in overlaps.zipIdx do
    unless overlap.isSafe do IO.println s!"[\"keepsDependencies\", {index}, 0, 0, [], []]"

/-- A bit for each theorem that has something to say of a statement: 1 for a read, 2 for concurrent work, 4 for a
`requires` and 8 for a ruling. -/
def Stmt.subjects : Stmt → Nat
  | .step _ reads .. => (!reads.plain.isEmpty).toNat
  | .require _ (.written _) _ => 4
  | .require _ .ruling _ => 8
  | .require _ .bound _ | .exit _ => 0
  | .on _ a b => Nat.lor a.subjects b.subjects
  | .branch _ reads _ a b => Nat.lor (!reads.plain.isEmpty).toNat (Nat.lor a.subjects b.subjects)
  | .both _ a b => Nat.lor 2 (Nat.lor a.subjects b.subjects)
  | .iteration _ _ body => Nat.lor 2 body.subjects
  | .repeat _ _ body | .marked _ body => body.subjects

def Program.subjects (p : Program) : Nat := p.modules.foldl (fun bits m => Nat.lor bits m.body.subjects) 0

/-- Prints a JSON line for each leak: the module, the line and column, the flow, and the tool. -/
def Program.reportLeaks (p : Program) (labelling : Labelling) : IO Unit := do
  let lines := (p.leaks labelling).flatMap fun { module, site, flow, tools } =>
    let flow := match flow with | some .acts => "acts" | some .sends => "sends" | none => "unmarked"
    (if tools.isEmpty then [""] else tools).map fun tool =>
      s!"[{module}, {site.line}, {site.column}, \"{flow}\", {tool.toList.map Char.toNat}]"
  lines.eraseDups.forM IO.println

end Spexc
