import Spexc.VarSet

/-!
# Overlapping keeps each dependency

The compiler reorders the steps of a block, and runs some at the same time. An `Overlap` has the block as it is written,
and the schedule that is read off the compiler's result. `Overlap.Keeps` says what must hold between them.
-/

namespace Spexc

/-- Adjacent steps of a block, which move as a whole. -/
structure Task where
  /-- The positions of its steps in the written block. -/
  steps : List Nat
  /-- The variables whose earlier values it may read. -/
  reads : VarSet
  /-- The variables that it may set, and that may be read afterwards. -/
  results : VarSet
  /-- Every variable that it may set. -/
  writes : VarSet
  /-- Whether it has a side effect, or may leave the block other than by failing the run. -/
  isOrdered : Bool

/-- Whether `b` must wait for `a`, if `a` is written first. -/
def Task.Conflicts (a b : Task) : Prop :=
  a.isOrdered ∨ b.isOrdered ∨ ∃ x,
    a.writes.testBit x ∧ b.reads.testBit x ∨ -- a read after a write
    a.reads.testBit x ∧ b.writes.testBit x ∨ -- a write after a read
    a.writes.testBit x ∧ b.results.testBit x ∨ a.results.testBit x ∧ b.writes.testBit x -- two writes, of which one is read

inductive Schedule where
  | task (task : Task)
  | inOrder (first second : Schedule)
  | together (left right : Schedule)

inductive Moment where
  | start (step : Nat)
  | finish (step : Nat)
  deriving DecidableEq

inductive Interleaving {α : Type} : List α → List α → List α → Prop where
  | nil : Interleaving [] [] []
  | left {x a b c} : Interleaving a b c → Interleaving (x :: a) b (x :: c)
  | right {x a b c} : Interleaving a b c → Interleaving a (x :: b) (x :: c)

def Task.trace (t : Task) : List Moment := t.steps.flatMap fun step => [.start step, .finish step]

/-- One order in which the steps can start and finish. A run that fails or leaves the block stops partway through it. -/
inductive Schedule.Allows : Schedule → List Moment → Prop where
  | task {t} : Allows (.task t) t.trace
  | inOrder {a b x y} : Allows a x → Allows b y → Allows (.inOrder a b) (x ++ y)
  | together {a b x y z} : Allows a x → Allows b y → Interleaving x y z → Allows (.together a b) z

def Schedule.tasks : Schedule → List Task
  | .task t => [t]
  | .inOrder a b | .together a b => a.tasks ++ b.tasks

structure Overlap where
  /-- How many steps the written block has. -/
  length : Nat
  schedule : Schedule

/-- In every order that the schedule allows, each written step runs once, and no other does. Steps that conflict, or
that are of one task, run as they are written: the first finishes before the second starts. No result is dropped. -/
structure Overlap.Keeps (o : Overlap) : Prop where
  steps : ∀ trace, o.schedule.Allows trace → trace.Perm ((List.range o.length).flatMap fun step => [.start step, .finish step])
  order : ∀ trace, o.schedule.Allows trace → ∀ a ∈ o.schedule.tasks, ∀ b ∈ o.schedule.tasks, a = b ∨ a.Conflicts b →
    ∀ i ∈ a.steps, ∀ j ∈ b.steps, i < j → [Moment.finish i, .start j].Sublist trace
  results : ∀ t ∈ o.schedule.tasks, ∀ x, t.results.testBit x → t.writes.testBit x

def KeepsDependencies (overlaps : List Overlap) : Prop := ∀ o ∈ overlaps, o.Keeps

end Spexc
