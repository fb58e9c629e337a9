import Spexc.Tree
import Spexc.VarSet

/-!
# The semantics

`Program.Runs` is what the theorems are about.
-/

namespace Spexc
open Tree

/-- What is fixed for one run, and universally quantified in the theorems. -/
structure World where
  ops : Operations
  size : Size → Nat
  /-- How deep modules may be nested. -/
  depth : Nat
  lawful : ops.Lawful size

/-- Runs a module at a position. -/
abbrev Call := Nat → String → Tree Ending

def below (path id : String) : String := if path == "" || id == "" then path ++ id else path ++ "." ++ id

/-! ## Actions -/

/-- Repeats until the limit, a `break` or a failure. -/
def upTo : Nat → Tree Ending → Tree Ending
  | 0, _ => leaf .done
  | n + 1, body => body.bind fun
    | .done => upTo n body
    | .break => leaf .done
    | _ => leaf .fail

def callOneOf (call : Call) (modules : List Nat) (path : String) : Option Value → Tree Ending
  | some (.number m 0) =>
    if m.toNat ∈ modules then (call m.toNat path).bind fun ending => leaf (if ending = .return then .done else .fail)
    else leaf .fail
  | _ => leaf .fail

/-- One call in a model's reply. A tool that the step does not offer is refused. -/
def use (call : Call) (d : Dialogue) (path : String) : Tree Ending :=
  ask (.use path d.modules) fun
    | none => leaf .break
    | some (.text name) => noteIf (if d.tools.offers name then some (.tool path name) else none) (leaf .done)
    | choice => callOneOf call d.modules (below path "tool") choice

def request (path : String) (reply : Tree Ending) : Tree Ending :=
  ask (.request path) fun
    | none => leaf .break
    | some _ => note (.request path) reply

def andThen (work : Tree Ending) (rest : Tree (Option Value)) : Tree (Option Value) :=
  work.bind fun ending => if ending = .done then rest else leaf none

/-- A step with a side effect does its `work`, and then receives its answer. -/
def effect (place : Place) (site : Site) (id : String) (work : String → Tree Ending) : Tree (Option Value) :=
  let path := below place.path id
  ask (.start place site path) fun
    | none => leaf none
    | some _ => andThen (work path) (ask (.answer path) leaf)

def Dialogue.run (d : Dialogue) (call : Call) (path : String) : Tree Ending :=
  (upTo d.turns (request path (upTo d.callsPerTurn (use call d path)))).bind fun ending =>
    if ending = .done then upTo d.answers (request path (leaf .done)) else leaf .fail

def Action.perform (call : Call) (place : Place) (site : Site) (store : Store) : Action → Tree (Option Value)
  | .compute e => ask (.value e store) leaf
  | .model id dialogue => effect place site id (dialogue.run call)
  | .tool id name => effect place site id fun path => note (.tool path name) (leaf .done)
  | .person id => effect place site id fun _ => leaf .done
  | .call id modules =>
    andThen (ask (.module modules) (callOneOf call modules (below place.path id))) (ask .anything leaf)
  | .input name => ask (.input name) leaf
  | .anything => ask .anything leaf

/-! ## Statements -/

/-- The variables that some work has read and written. -/
structure Footprint where
  (reads writes : VarSet)

def Footprint.join (a b : Footprint) : Footprint := ⟨a.reads ||| b.reads, a.writes ||| b.writes⟩

/-- The variables that one writes and the other reads or writes. -/
def Footprint.conflicts (a b : Footprint) : VarSet :=
  a.writes &&& (b.reads ||| b.writes) ||| b.writes &&& a.reads

def Footprint.writesOutside (a : Footprint) (own : List Var) : VarSet := a.writes ^^^ a.writes &&& .of own

def Reads.footprint (reads : Reads) (saves : List Var) : Footprint := ⟨.of reads.plain ||| .of reads.guarded, .of saves⟩

structure Result where
  ending : Ending
  store : Store
  touched : Footprint

/-- Work that comes after other work adds to its footprint. -/
def after (earlier : Footprint) (work : Tree Result) : Tree Result :=
  work.bind fun r => leaf { r with touched := earlier.join r.touched }

def reading (site : Site) (reads : Reads) (store : Store) (work : Tree Result) : Tree Result :=
  noteIf ((reads.plain.find? (!store.has ·)).map (.unset site)) <| after (reads.footprint []) <|
    if reads.guarded.all store.has then work else leaf ⟨.fail, store, ⟨0, 0⟩⟩

def deciding (question : Question) (store : Store) (work : Bool → Tree Result) : Tree Result :=
  ask question fun
    | some v => work v.truthy
    | none => leaf ⟨.fail, store, ⟨0, 0⟩⟩

/-- Runs `left` more iterations, of which the first has this number. -/
def iterations (body : Nat → Store → Tree Result) : (left number : Nat) → Footprint → Store → Tree Result
  | 0, _, touched, store => leaf ⟨.done, store, touched⟩
  | left + 1, number, touched, store => (body number store).bind fun r =>
    if r.ending = .done then iterations body left (number + 1) (touched.join r.touched) r.store
    else leaf { r with touched := touched.join r.touched }

def Place.iteration (place : Place) (number : Nat) : Option String → Place
  | some id => { place with path := below (below place.path id) (toString number) }
  | none => place

def raceOn (site : Site) (contested : VarSet) : Option Event := if contested = 0 then none else some (.race site)

def Duty.fault : Duty → Site → Event
  | .written _ => .unmet
  | .ruling => .reached
  | .bound => .overrun

/-- The runtime knows nothing of the compiler's bounds, so a run goes on past one that is false. -/
def Duty.ending : Duty → Ending
  | .bound => .done
  | _ => .fail

def Limit.count (limit : Limit) (answer : Option Value) : Nat := (limit.of.written? limit.measure).getD (countIn answer)

/-- A loop runs for its whole count, whatever the compiler claims. -/
def counting (size : Size → Nat) (limit : Limit) (store : Store) (work : Nat → Tree Result) : Tree Result :=
  ask (.count limit store) fun answer =>
    noteIf (if limit.claim.any (·.eval size < limit.count answer) then some (.overrun limit.site) else none)
      (work (limit.count answer))

def Stmt.run (size : Size → Nat) (call : Call) : Stmt → Place → Store → Tree Result
  | .step site reads action saves conditions, place, store =>
    reading site reads store <| (action.perform call place site store).bind fun
      | none => leaf ⟨.fail, store, ⟨0, 0⟩⟩
      | some v => deciding (.truth place site true (.all conditions) store v) store fun holds =>
        leaf (if holds then ⟨.done, store.set saves v, ⟨0, .of saves⟩⟩ else ⟨.fail, store, ⟨0, 0⟩⟩)
  | .require site duty condition, place, store =>
    deciding (.truth place site true condition store .null) store fun holds =>
      if holds then leaf ⟨.done, store, ⟨0, 0⟩⟩ else note (duty.fault site) (leaf ⟨duty.ending, store, ⟨0, 0⟩⟩)
  | .exit ending, _, store => leaf ⟨ending, store, ⟨0, 0⟩⟩
  | .on ending first second, place, store =>
    (first.run size call place store).bind fun r =>
      if r.ending = ending then after r.touched (second.run size call place r.store) else leaf r
  | .branch site reads condition yes no, place, store =>
    reading site reads store <| deciding (.truth place site false condition store .null) store fun holds =>
      if holds then yes.run size call place store else no.run size call place store
  | .repeat id limit body, place, store =>
    counting size limit store fun count =>
      iterations (fun number => body.run size call (place.iteration number id)) count 1 ⟨0, 0⟩ store
  -- One order represents all interleavings: if the footprints do not conflict, neither side can observe the other.
  | .both site left right, place, store =>
    (left.run size call place store).bind fun l => (right.run size call place l.store).bind fun r =>
      noteIf (raceOn site (l.touched.conflicts r.touched)) <|
        leaf ⟨if l.ending = .done ∧ r.ending = .done then .done else .fail, r.store, l.touched.join r.touched⟩
  | .iteration site own body, place, store =>
    (body.run size call place store).bind fun r => noteIf (raceOn site (r.touched.writesOutside own)) (leaf r)
  | .marked mark body, place, store =>
    note (.enter mark) <| (body.run size call place store).bind fun r => note (.leave r.ending) (leaf r)

/-! ## Programs -/

/-- A module starts with no variable set. Past the limit on depth, a call fails. -/
def Program.call (p : Program) (size : Size → Nat) : (depth : Nat) → Call
  | 0, _, _ => leaf .fail
  | depth + 1, m, path =>
    match p.modules[m]? with
    | some module => (module.body.run size (p.call size depth) ⟨m, path⟩ []).bind (leaf ·.ending)
    | none => leaf .fail

/-- Some run of the program has these events. Any step may fail, so this includes the runs that stop early. -/
def Program.Runs (p : Program) (world : World) (events : List Event) : Prop :=
  ∃ ending, (p.call world.size world.depth p.entry "").Path world.ops events ending

/-! ## The properties -/

def Program.Always (p : Program) (good : Event → Prop) : Prop :=
  ∀ world events, p.Runs world events → ∀ e ∈ events, good e

def Event.asksModel : Event → Bool
  | .request _ => true
  | .tool _ name => isPaid name
  | _ => false

def modelCalls (events : List Event) : Nat := events.countP Event.asksModel

def Program.ReadsOnlySet (p : Program) : Prop := p.Always fun e => ∀ site x, e ≠ .unset site x

def Program.EndsWithin (p : Program) (bound : Polynomial) : Prop :=
  ∀ world events, p.Runs world events → modelCalls events ≤ bound.eval world.size

def Program.RaceFree (p : Program) : Prop := p.Always fun e => ∀ site, e ≠ .race site

def Program.CallsOnly (p : Program) (permitted : Tools) : Prop :=
  p.Always fun e => ∀ path name, e = .tool path name → permitted.has name

def Program.MeetsRequires (p : Program) : Prop := p.Always fun e => ∀ site, e ≠ .unmet site

/-- The other properties say nothing of the code on a path that is ruled out, so they rest on this one. -/
def Program.RulingsHold (p : Program) : Prop := p.Always fun e => ∀ site, e ≠ .reached site

def Program.BoundsHold (p : Program) : Prop := p.Always fun e => ∀ site, e ≠ .overrun site

end Spexc
