/-!
# What a program says about labels

Text is *untrusted* if a third party wrote it, and *private* if it is not for third parties. These are the compiler's
flow equations, which say where those labels go. `Spexc.Labels` gives them their meaning.
-/

namespace Spexc

/-- Holds a label. It stands for a variable or one of its fields, what a model has read, an error or a file. -/
abbrev Cell := Nat

inductive Source where
  | cell (c : Cell)
  /-- A value with no free text in it. It is trusted, but may be private. -/
  | verdict (c : Cell)
  | untrusted
  | «private»
  deriving DecidableEq

/-- The cell's new label is the join of the sources. -/
structure Equation where
  cell : Cell
  sources : List Source

inductive Flow where
  | acts | sends
  deriving DecidableEq

/-- What must be known of a call before it is made. -/
structure Sink where
  flow : Flow
  /-- For `acts`, what the model that chose the call had read. For `sends`, the address. -/
  choice : List Source
  /-- What is sent. -/
  data : List Source
  /-- For each `approve`, `allow` or `requires` that the call must pass, what its condition rests on. -/
  guards : List (List Source)

/-- A call of one of these tools. -/
structure Use where
  tools : List String
  sinks : List Sink
  after : List Equation

/-- A call of the module with this `id`. -/
structure Link where
  id : Nat
  /-- From the caller's cells to the module's. -/
  passes : List Equation
  /-- From the module's cells to the caller's, however it ends. -/
  returns : List Equation
  after : List Equation

structure Calls where
  uses : List Use
  links : List Link

def Calls.none : Calls := ⟨[], []⟩

inductive Mark where
  /-- A step of the workflow. `after` applies if it succeeds. -/
  | step (before : List Equation) (calls : Calls) (after : List Equation)
  /-- The body of a module. -/
  | module (id : Nat)
  /-- Work whose parts run at the same time. -/
  | concurrent

end Spexc
