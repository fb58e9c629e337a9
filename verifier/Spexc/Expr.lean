import Spexc.Polynomial
import Spexc.Value

/-!
# Expressions

Only the operations that contracts and conditions depend on are defined here. Every other operation is *some* function of its
operands, and the theorems hold whichever it is.
-/

namespace Spexc

abbrev Var := Nat

inductive Measure where
  /-- How many items a loop over the value has. -/
  | length
  /-- The value as a number, rounded up. A negative number gives 0. -/
  | amount
  /-- 0 for a positive number, 1 for zero, and 2 for a negative number. -/
  | sign
  deriving DecidableEq

inductive Unary where
  | field (name : String)
  | items | first | rest | length
  /-- A conversion that changes only text, such as reading the number that a text holds. -/
  | convert (name : String)
  | other (name : String)
  /-- Whether the measure is within the bound. -/
  | fits (measure : Measure) (bound : Polynomial)
  deriving DecidableEq

inductive Binary where
  | cons | equals | less | atMost | isIn | limited
  /-- Whether a value selects the first of a list of cases rather than one of the others. -/
  | selects
  /-- The comparison of a declared string, which is never read as a number. -/
  | asText (op : Binary)
  deriving DecidableEq

inductive Expr where
  | var (x : Var)
  /-- In a step's `ensures`, the step's result. -/
  | answer
  | null | nil
  | bool (truth : Bool)
  | number (digits : Int) (places : Nat)
  | text (text : String)
  | not (e : Expr)
  | and (a b : Expr)
  | test (p : Predicate) (e : Expr)
  | unary (op : Unary) (e : Expr)
  | binary (op : Binary) (a b : Expr)
  deriving DecidableEq

namespace Expr
def or (a b : Expr) : Expr := .not (.and (.not a) (.not b))
def field (e : Expr) (name : String) : Expr := .unary (.field name) e
def list (items : List Expr) : Expr := items.foldr (.binary .cons) .nil
def apply (name : String) (operands : List Expr) : Expr := .unary (.other name) (.list operands)
def all (conditions : List Expr) : Expr := conditions.foldr .and (.bool true)
end Expr

/-! ## The operations, on the values for which they are defined -/

/-- Text that the runtime could not take for a number or a literal, and that it would not trim. -/
def isWord (s : String) : Bool :=
  s.toList.head?.any Char.isAlpha && s.toList.all (fun c => c.isAlphanum || c == '_' || c == '-') &&
  !["True", "False", "None", "true", "false", "null"].contains s

def Value.equals? : Value → Value → Option Bool
  | .number a p, .number b q => some (a * 10 ^ q == b * 10 ^ p)
  | .bool a, .bool b => some (a == b)
  | .text a, .text b =>
    if a == b then some true
    -- `Yes` equals `yes`, unless one of them is a declared string.
    else if (truthIn a).isSome && truthIn a == truthIn b then none
    else if isWord a && isWord b then some false else none
  | _, _ => none

def Unary.apply? : Unary → Value → Option Value
  | .field name, .map entries => entries.lookup name
  | .items, v@(.list _) => some v
  | .first, .list list => list.head?
  | .rest, .list list => some (.list list.tail)
  | .length, .list list => some (.number list.length 0)
  | .length, .text s => some (.number s.length 0)
  | .convert _, .text s => if isWord s then some (.text s) else none
  | .convert _, v => some v
  | _, _ => none

def Binary.apply? : Binary → Value → Value → Option Value
  | .cons, item, .list items => some (.list (item :: items))
  | .equals, a, b => (a.equals? b).map .bool
  | .less, .number a p, .number b q => some (.bool (a * 10 ^ q < b * 10 ^ p))
  | .atMost, .number a p, .number b q => some (.bool (a * 10 ^ q ≤ b * 10 ^ p))
  | .isIn, part, .list items => (items.mapM part.equals?).map fun found => .bool (found.any id)
  | .limited, .list items, .number n 0 => if 0 < n then some (.list (items.take n.toNat)) else none
  | .selects, subject@(.text s), .list cases => (cases.mapM subject.equals?).bind fun found =>
    -- With no exact match, `Yes` may still select the case `yes`.
    if (truthIn s).isSome && !found.any id then none else found.head?.map .bool
  | .selects, .bool b, .list [.text "true", .text "false"] => some (.bool b)
  | .selects, .bool b, .list [.text "false", .text "true"] => some (.bool !b)
  | .asText op, a, b => op.apply? a b
  | _, _, _ => none

/-! ## Evaluation -/

/-- An interpretation of the operations that `apply?` leaves undefined. -/
structure Operations where
  unary : Unary → Value → Value
  binary : Binary → Value → Value → Value
  /-- The measure of a value that the runtime converts first, such as text that holds a list. -/
  converted : Measure → Value → Nat

def Expr.eval (ops : Operations) (vars : Var → Value) (given : Value) : Expr → Value
  | .var x => vars x
  | .answer => given
  | .null => .null
  | .nil => .list []
  | .bool truth => .bool truth
  | .number digits places => .number digits places
  | .text s => .text s
  | .not e => .bool !(e.eval ops vars given).truthy
  | .and a b => .bool ((a.eval ops vars given).truthy && (b.eval ops vars given).truthy)
  | .test p e => .bool (p.test (e.eval ops vars given))
  | .unary op e => let v := e.eval ops vars given; (op.apply? v).getD (ops.unary op v)
  | .binary op a b =>
    let v := a.eval ops vars given
    let w := b.eval ops vars given
    (op.apply? v w).getD (ops.binary op v w)

/-- The value, where it follows from the parts that are `known`, under any interpretation of the undefined operations. -/
def Expr.eval? (known : Expr → Option Value) (e : Expr) : Option Value :=
  (known e).or <| match e with
  | .var _ | .answer => none
  | .null => some .null
  | .nil => some (.list [])
  | .bool truth => some (.bool truth)
  | .number digits places => some (.number digits places)
  | .text s => some (.text s)
  | .not e => (e.eval? known).map fun v => .bool !v.truthy
  | .and a b =>
    match (a.eval? known).map Value.truthy, (b.eval? known).map Value.truthy with
    | some false, _ | _, some false => some (.bool false)
    | some true, some true => some (.bool true)
    | _, _ => none
  | .test p e => (e.eval? known).map fun v => .bool (p.test v)
  | .unary op e => (e.eval? known).bind op.apply?
  | .binary op a b => (a.eval? known).bind fun v => (b.eval? known).bind (op.apply? v)

theorem Expr.eval?_sound {ops vars given known} (sound : ∀ e v, known e = some v → Expr.eval ops vars given e = v)
    (e : Expr) : ∀ v, e.eval? known = some v → e.eval ops vars given = v := by
  induction e <;> intro v h <;> unfold eval? at h <;> rcases Option.or_eq_some_iff.mp h with h | ⟨-, h⟩
  all_goals first | exact sound _ _ h | skip
  all_goals simp only [eval]; grind [Option.bind_eq_some_iff, Option.map_eq_some_iff]

/-- Substitutes an expression for each variable, and for the answer. -/
def Expr.subst (e : Expr) (f : Var → Expr) (given : Expr) : Expr :=
  match e with
  | .var x => f x
  | .answer => given
  | .not e => .not (e.subst f given)
  | .and a b => .and (a.subst f given) (b.subst f given)
  | .test p e => .test p (e.subst f given)
  | .unary op e => .unary op (e.subst f given)
  | .binary op a b => .binary op (a.subst f given) (b.subst f given)
  | e => e

theorem Expr.eval_subst (ops vars v f given) (e : Expr) :
    (e.subst f given).eval ops vars v = e.eval ops (fun x => (f x).eval ops vars v) (given.eval ops vars v) := by
  induction e <;> simp_all [subst, eval]

end Spexc
