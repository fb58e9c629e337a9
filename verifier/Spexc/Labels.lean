import Spexc.Semantics

/-!
# Following labels through a run

The sixth property. A monitor reads a run's events in order. It keeps the label of each cell, and tests each call of a
tool against the labels at that moment. So text that a run did not read leaves no label in it.
-/

namespace Spexc

/-- Two bits for each cell: 1 is untrusted, and 2 is private. -/
abbrev Labels := Nat

def Labels.Within (a b : Labels) : Prop := ∀ i, a.testBit i → b.testBit i

scoped infix:50 " ⊑ " => Labels.Within

structure LabelledTool where
  name : String
  (untrusted «private» acts sends : Bool := false)

structure Labelling where
  /-- The tools that have any label. -/
  tools : List LabelledTool
  /-- How many cells, from the first, are files. All modules share those, and their labels only grow. -/
  files : Nat

/-! ## Equations

The operations are written by name, which the kernel evaluates faster than their notation. -/

def Source.label (labels : Labels) : Source → Nat
  | .cell c => (labels.shiftRight (Nat.mul 2 c)).land 3
  | .verdict c => (labels.shiftRight (Nat.mul 2 c)).land 2
  | .untrusted => 1
  | .private => 2

def Labels.of (labels : Labels) : List Source → Nat
  | [] => 0
  | source :: rest => (source.label labels).lor (labels.of rest)

def Labels.isUntrusted (labels : Labels) (sources : List Source) : Bool := ((labels.of sources).land 1).beq 1

def Labels.isPrivate (labels : Labels) (sources : List Source) : Bool := ((labels.of sources).land 2).beq 2

def Labels.without (labels : Labels) (mask : Nat) : Labels := labels.xor (labels.land mask)

namespace Labelling

def filesIn (l : Labelling) (labels : Labels) : Labels := labels.land (4 ^ l.files - 1)

def assign (l : Labelling) (labels : Labels) (cell : Cell) (label : Nat) : Labels :=
  Nat.lor (label.shiftLeft (Nat.mul 2 cell)) (bif cell.blt l.files then labels else labels.without (Nat.shiftLeft 3 (Nat.mul 2 cell)))

/-- Applies the equations, one after the other. -/
def apply (l : Labelling) : List Equation → Labels → Labels
  | [], labels => labels
  | ⟨cell, sources⟩ :: rest, labels => l.apply rest (l.assign labels cell (labels.of sources))

/-- The same for equations whose sources are cells of another module. -/
def carry (l : Labelling) (other : Labels) : List Equation → Labels → Labels
  | [], labels => labels
  | ⟨cell, sources⟩ :: rest, labels => l.carry other rest (l.assign labels cell (other.of sources))

/-- A module starts with the files and with what it is passed. -/
def start (l : Labelling) (link : Link) (caller : Labels) : Labels := l.carry caller link.passes (l.filesIn caller)

def finish (l : Labelling) (link : Link) (caller callee : Labels) : Labels :=
  l.apply link.after (l.carry callee link.returns (caller.lor (l.filesIn callee)))

end Labelling

/-! ## Calls -/

/-- Untrusted text decides a call that acts, or where private data is sent, and no guard is free of untrusted text. -/
def Sink.isUnguarded (sink : Sink) (labels : Labels) : Bool :=
  labels.isUntrusted sink.choice && (sink.flow == .acts || labels.isPrivate sink.data) && sink.guards.all labels.isUntrusted

def Calls.useOf (calls : Calls) (name : String) : Use := (calls.uses.find? (·.tools.contains name)).getD ⟨[], [], []⟩

def Calls.linkTo (calls : Calls) (id : Nat) : Option Link := calls.links.find? (·.id.beq id)

/-- The use has a source or a sink for each label of the tool. -/
def Use.covers (use : Use) (tool : LabelledTool) : Bool :=
  let adds (source : Source) := use.after.any (·.sources.contains source)
  let tests (flow : Flow) := use.sinks.any (·.flow == flow)
  (!tool.untrusted || adds .untrusted) && (!tool.private || adds .private) &&
    (!tool.acts || tests .acts) && (!tool.sends || tests .sends)

/-! ## The monitor -/

/-- Marked work that has started and not yet ended. -/
inductive Frame where
  | step (calls : Calls) (after : List Equation)
  | module (link : Link) (caller : Labels)
  | concurrent (start : Labels)

def callsIn : List Frame → Calls
  | .step calls _ :: _ => calls
  | _ => .none

/--
The monitor accepts the event, and `next` holds of its state afterwards.

A run lists concurrent work in its written order. To stand for every other order, such work starts with `more` labels,
which must include all that it will give to any file. Each of its reads then sees each of its writes.
-/
def Labelling.Accepts (l : Labelling) (frames : List Frame) (labels : Labels) (next : List Frame → Labels → Prop) :
    Event → Prop
  | .tool _ name =>
    let use := (callsIn frames).useOf name
    (∀ tool ∈ l.tools, tool.name = name → use.covers tool) ∧ (∀ sink ∈ use.sinks, sink.isUnguarded labels = false) ∧
      next frames (l.apply use.after labels)
  | .enter (.step before calls after) => next (.step calls after :: frames) (l.apply before labels)
  | .enter (.module id) =>
    ∃ link, (callsIn frames).linkTo id = some link ∧ next (.module link labels :: frames) (l.start link labels)
  | .enter .concurrent => ∃ more, labels ⊑ more ∧ next (.concurrent more :: frames) more
  | .leave ending =>
    match frames with
    | .step _ after :: outer => next outer (if ending = .done then l.apply after labels else labels)
    | .module link caller :: outer => next outer (l.finish link caller labels)
    | .concurrent start :: outer => l.filesIn labels ⊑ start ∧ next outer labels
    | [] => False
  | _ => next frames labels

def Labelling.AcceptsAll (l : Labelling) : List Event → List Frame → Labels → Prop
  | [], _, _ => True
  | event :: rest, frames, labels => l.Accepts frames labels (l.AcceptsAll rest) event

/-- A run starts by calling the module whose `id` is 0, and passes it no label. -/
def Calls.entry : Calls := ⟨[], [⟨0, [], [], []⟩]⟩

def Program.GuardsUntrusted (p : Program) (l : Labelling) : Prop :=
  ∀ world events, p.Runs world events → l.AcceptsAll events [.step .entry []] 0

end Spexc
