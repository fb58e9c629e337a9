import Lean.Data.Json.Parser
import Lean.Data.Json.FromToJson
import Std.Data.HashSet
import Spexc.Semantics

/-!
# Is a recorded run an execution of the program?

This searches the program's tree of runs for a branch whose requests, tool calls and answers are the journal's.
Where the recorded values decide a condition or a contract, only that branch is followed. Where they do not, both are.
-/

namespace Spexc

partial def Value.ofJson : Lean.Json → Value
  | .null => .null
  | .bool truth => .bool truth
  | .num n => .number n.mantissa n.exponent
  | .str s => .text s
  | .arr items => .list (items.toList.map ofJson)
  | .obj entries => .map (entries.toList.map fun (key, value) => (key, ofJson value))

/-- A line of the journal, as the semantics sees it. -/
structure Entry where
  /-- `request`, `tool`, `module` (a model's call of one) or `answer`. -/
  kind : String
  path : String
  tool : Option String
  /-- What an answer may be read as. It is absent if the journal does not show it. -/
  values : Option (List Lean.Json)
  /-- Whether the step may have failed, or stopped, before it took this answer. -/
  isOptional : Option Bool
  deriving Lean.FromJson

structure Journal where
  entries : Array Entry
  inputs : Lean.Json
  /-- Whether the run reached its end. One that did not need only be the start of an execution. -/
  isDone : Bool
  /-- Whether a step may still have been running when later ones, which the compiler overlaps with it, had finished. -/
  hasGaps : Bool
  /-- More iterations than any loop has in the recorded run. -/
  size : Nat
  deriving Lean.FromJson

/-- A point on a branch. -/
structure Cursor where
  tree : Tree Ending
  /-- How many entries the branch has matched. -/
  matched : Nat := 0
  /-- The contracts on it that the recorded values do not decide. -/
  unsettled : List (Nat × Site) := []

/-- Why a branch is not the run. -/
structure Mismatch where
  /-- `broken` is a contract, `missing` a step with no entry, and `extra` an entry with no step. -/
  kind : String
  path : String := ""
  at? : Option (Nat × Site) := none

def known (store : Store) (given : Value) (e : Expr) : Option Value :=
  e.eval? fun part =>
    let value : Value := match part with
      | .var x => store.get x
      | .answer => given
      | _ => .hidden
    if value matches .hidden then none else value

/-- The answers that the journal does not show, and the branch's mismatches. -/
def Journal.answers (journal : Journal) (next : Option Entry) : Question → List (Option Value) × Option Mismatch :=
  let is (kind path : String) := next.any fun entry => entry.kind == kind && entry.path == path
  let yesIf (holds : Bool) : Option Value := if holds then some .null else none
  fun
  | .value e store => (((known store .null e).map ([some ·])).getD [some .hidden, none], none)
  | .truth place site isContract e store given =>
    match known store given e with
    | some v => ([v], if isContract && !v.truthy then some ⟨"broken", place.path, (place.module, site)⟩ else none)
    | none => ([some (.bool isContract), some (.bool !isContract), none], none)
  | .count limit store =>
    let count := (known store .null limit.of).bind limit.measure.of?
    -- Where the journal does not show the count, the compiler's bound keeps the search small.
    let most := (limit.claim.map (·.eval fun _ => journal.size)).getD journal.size
    ([some (.number (count.getD most) 0)], none)
  | .start place site path =>
    if next.any (·.path == path) then ([yesIf true], none)
    else if journal.hasGaps then ([yesIf true, none], none) else ([none], some ⟨"missing", path, (place.module, site)⟩)
  | .request path => ([yesIf (is "request" path)], none)
  | .use path modules =>
    (if is "module" path then modules.map fun (m : Nat) => some (.number m 0)
      else [if is "tool" path then (next.bind (·.tool)).map .text else none], none)
  | .answer path =>
    match next.filter fun _ => is "answer" path with
    | some { values, .. } => (((values.map (·.map Value.ofJson)).getD [.hidden]).map some, none)
    | none => (if journal.hasGaps then [some .hidden, none] else [none], none)
  | .module choices => (choices.map (fun (m : Nat) => some (.number m 0)) ++ [none], none)
  | .input name => ([some (((journal.inputs.getObjVal? name).toOption.map Value.ofJson).getD .hidden)], none)
  | .anything => ([some .hidden, none], none)

/-- The successors of a point, and its mismatches. -/
def Journal.advance (journal : Journal) (here : Cursor) : List Cursor × Option Mismatch :=
  let next := journal.entries[here.matched]?
  let is (kind path : String) := next.any fun entry => entry.kind == kind && entry.path == path
  let past (rest : Tree Ending) (ok : Bool) := (if ok then [{ here with tree := rest, matched := here.matched + 1 }] else [], none)
  match here.tree with
  | .leaf _ => ([], none)
  | .note (.request path) rest => past rest (is "request" path)
  | .note (.tool path name) rest =>
    if journal.hasGaps && !is "tool" path then ([{ here with tree := rest }], none)
    else past rest (is "tool" path && next.any (·.tool == some name))
  | .note _ rest => ([{ here with tree := rest }], none)
  | .ask question rest =>
    let (answers, mismatch) := journal.answers next question
    let takesEntry := match question with
      | .answer path => is "answer" path
      | .use path _ => is "module" path
      | _ => false
    let unsettled := match question with
      | .truth place site true .. => if answers.length > 1 then here.unsettled.insert (place.module, site) else here.unsettled
      | _ => here.unsettled
    (answers.map fun answer => ⟨rest answer, here.matched + takesEntry.toNat, unsettled⟩, mismatch)

/-- Branches that reach the same undecided condition with the same values need be followed only once. -/
def Cursor.key? (here : Cursor) : Option UInt64 :=
  match here.tree with
  | .ask (.truth place site false e store _) _ =>
    if (known store .null e).isSome then none else
    let values := store.foldl (fun sum (x, v) => if v matches .hidden then sum else sum + hash (x, v)) (0 : UInt64)
    some (hash (here.matched, place, site, values))
  | _ => none

def Mismatch.weight (m : Mismatch) : Nat := if m.kind == "broken" then 2 else if m.kind == "missing" then 1 else 0

open Lean in
/-- The verdict. A rejection reports the mismatch of the branch that matched the most entries. -/
def Program.replay (p : Program) (journal : Journal) : Json := Id.run do
  let position := fun ((module, site) : Nat × Site) => toJson [module, site.line, site.column]
  let mut open_ : List Cursor := [{ tree := p.call (fun _ => journal.size) journal.size p.entry "" }]
  let mut seen : Std.HashSet UInt64 := {}
  let mut best : Nat × Mismatch := (0, { kind := "extra" })
  for _ in [0:1000000 + 1000 * journal.entries.size] do
    let here :: others := open_ | break
    open_ := others
    if here.matched == journal.entries.size && (!journal.isDone || here.tree matches .leaf .return) then
      return .mkObj [("kind", "accepted"), ("unsettled", toJson (here.unsettled.map position))]
    if let some key := here.key? then
      if seen.contains key then continue
      seen := seen.insert key
    let (next, mismatch) := journal.advance here
    let mismatch := mismatch.getD { kind := "extra" }
    if best.1 < here.matched || best.1 == here.matched && best.2.weight < mismatch.weight then
      best := (here.matched, mismatch)
    -- An optional answer is skipped where it is expected, or where the step has failed before it.
    let isOptional := journal.entries[here.matched]?.any (·.isOptional == some true)
    let passing := match here.tree with
      | .ask (.answer _) rest => [rest none]
      | .leaf _ | .ask (.start ..) _ => [here.tree]
      | _ => []
    let passed := if isOptional then passing.map fun tree => { here with tree, matched := here.matched + 1 } else []
    open_ := next ++ passed ++ open_
  let (matched, { kind, path, at? }) := best
  return .mkObj [("kind", if open_.isEmpty then kind else "undecided"), ("matched", matched), ("path", path),
    ("at", toJson (at?.map position))]

def Program.replayFile (p : Program) (path : System.FilePath) : IO Unit := do
  let journal ← IO.ofExcept (Lean.Json.parse (← IO.FS.readFile path) >>= Lean.fromJson?)
  IO.println (p.replay journal).compress

end Spexc
