import Spexc.Language

/-!
# Trees of runs

The meaning of a program is the tree of all its runs. It forks wherever something outside the program is asked,
with a branch for every answer. `Tree` is an inductive type, so no branch is infinite: every run ends.
-/

namespace Spexc

abbrev Store := List (Var × Value)

def Store.has (store : Store) (x : Var) : Bool := (store.lookup x).isSome
def Store.get (store : Store) (x : Var) : Value := (store.lookup x).getD .null
def Store.set (store : Store) (xs : List Var) (v : Value) : Store :=
  xs.map (·, v) ++ store.filter (·.1 ∉ xs)

/-- A module, and the position in the run at which it or an iteration of its loops is running. -/
structure Place where
  module : Nat
  path : String
  deriving Hashable, Inhabited

inductive Event where
  | request (path : String)
  | tool (path : String) (name : String)
  -- The start and the end of marked work.
  | enter (mark : Mark)
  | leave (ending : Ending)
  -- The faults.
  | unset (site : Site) (x : Var)
  | race (site : Site)
  | unmet (site : Site)
  /-- The run is on a path that the compiler ruled out. -/
  | reached (site : Site)
  /-- A count is above the compiler's bound. -/
  | overrun (site : Site)

/-- The answer `none` is a failure, but means "no" for `start`, `request` and `use`. -/
inductive Question where
  | value (e : Expr) (store : Store)
  | truth (place : Place) (site : Site) (isContract : Bool) (e : Expr) (store : Store) (given : Value)
  /-- How many iterations does the loop have? -/
  | count (limit : Limit) (store : Store)
  /-- Does the step get as far as asking a model, a tool or a person? -/
  | start (place : Place) (site : Site) (path : String)
  /-- Is the model asked once more? -/
  | request (path : String)
  /-- Which tool (a text) or module (a number) does its reply call next? -/
  | use (path : String) (modules : List Nat)
  /-- What does the model, the tool or the person say? -/
  | answer (path : String)
  | module (choices : List Nat)
  | input (name : String)
  | anything

inductive Tree (α : Type) where
  | leaf (result : α)
  | note (event : Event) (rest : Tree α)
  | ask (question : Question) (rest : Option Value → Tree α)

variable {α β : Type}

def Tree.bind : Tree α → (α → Tree β) → Tree β
  | .leaf a, f => f a
  | .note e rest, f => .note e (rest.bind f)
  | .ask q rest, f => .ask q fun answer => (rest answer).bind f

def Tree.noteIf (event : Option Event) (rest : Tree α) : Tree α :=
  match event with
  | some e => .note e rest
  | none => rest

def countIn : Option Value → Nat
  | some (.number n _) => n.toNat
  | _ => 0

/-- An expression has its value or fails. Models, tools and people may answer anything. -/
def Operations.Allow (ops : Operations) : Question → Option Value → Prop
  | .value e store, some v => v = e.eval ops store.get .null
  | .truth _ _ _ e store given, some v => v.truthy = (e.eval ops store.get given).truthy
  | .count limit store, answer => countIn answer = ops.measure limit.measure (limit.of.eval ops store.get .null)
  | _, _ => True

/-- One branch, from the root to a leaf, with the events along it. -/
inductive Tree.Path (ops : Operations) : Tree α → List Event → α → Prop where
  | leaf {a} : Path ops (.leaf a) [] a
  | note {e rest events a} : Path ops rest events a → Path ops (.note e rest) (e :: events) a
  | ask {q rest events a} (answer) : ops.Allow q answer → Path ops (rest answer) events a → Path ops (.ask q rest) events a

/-! ## Reasoning about every branch -/

/-- On every branch, each event is `good` and the result meets `post`. -/
def Tree.Safe (ops : Operations) (good : Event → Prop) (post : α → Prop) : Tree α → Prop
  | .leaf a => post a
  | .note e rest => good e ∧ rest.Safe ops good post
  | .ask q rest => ∀ answer, ops.Allow q answer → (rest answer).Safe ops good post

variable {ops : Operations} {good : Event → Prop}

theorem Tree.Safe.path {t : Tree α} {post events a} (h : t.Safe ops good post) (path : t.Path ops events a) :
    ∀ e ∈ events, good e := by
  induction path <;> grind [Safe]

theorem Tree.Safe.mono {t : Tree α} {p q : α → Prop} (h : t.Safe ops good p) (hq : ∀ a, p a → q a) :
    t.Safe ops good q := by
  induction t <;> grind [Safe]

theorem Tree.Safe.bind {t : Tree α} {f : α → Tree β} {p q} (h : t.Safe ops good p)
    (hf : ∀ a, p a → (f a).Safe ops good q) : (t.bind f).Safe ops good q := by
  induction t <;> grind [Safe, Tree.bind]

theorem Tree.Safe.noteIf {t : Tree α} {event p} (he : ∀ e, event = some e → good e) (h : t.Safe ops good p) :
    (t.noteIf event).Safe ops good p := by
  cases event <;> simp_all [Tree.noteIf, Safe]

end Spexc
