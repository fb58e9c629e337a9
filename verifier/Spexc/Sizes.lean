import Spexc.Expr

/-!
# The sizes of values

What the bound on model calls assumes of the operations that `Expr.lean` leaves uninterpreted.
-/

namespace Spexc

def roundUp (digits : Int) (places : Nat) : Nat := (digits.toNat + 10 ^ places - 1) / 10 ^ places

def signOf (digits : Int) : Nat := if 0 < digits then 0 else if digits = 0 then 1 else 2

/-- The measure of a value that needs no conversion. -/
def Measure.of? : Measure → Value → Option Nat
  | .length, .list items => some items.length
  | .amount, .number digits places => some (roundUp digits places)
  | .sign, .number digits _ => some (signOf digits)
  | .length, .null | .amount, .null => some 0
  | _, _ => none

def Operations.measure (ops : Operations) (m : Measure) (v : Value) : Nat := (m.of? v).getD (ops.converted m v)

/-- An upper bound on a measure of an operation's result, from those of its operands. -/
inductive Rule where
  | operand (m : Measure) (index : Nat)
  | plus (a b : Rule)
  | times (a b : Rule)
  /-- Applies only if the operand is positive, or with `orZero` if it is not negative. -/
  | ifPositive (index : Nat) (orZero : Bool) (rule : Rule)

/-- The operations whose result has no more items than their first operand. -/
def keepsLength : List String :=
  ["comprehension", "unique", "sorted", "reversed", "enumerate", "zip", "keysOf", "valuesOf", "entriesOf", "byPosition"]

open Rule in
def Measure.rules (m : Measure) (name : String) (arity : Nat) : List Rule :=
  let bothPositive (rule : Rule) := ifPositive 0 false (ifPositive 1 false rule)
  match m, name, arity with
  | .sign, "add", 2 | .sign, "multiply", 2 => [bothPositive (operand .sign 0)]
  | _, "add", 2 => [plus (operand m 0) (operand m 1)]
  | .amount, "multiply", 2 => [bothPositive (times (operand m 0) (operand m 1))]
  | _, "asNumber", _ => [operand m 0]
  | .length, "range", 1 => [operand .amount 0]
  | .length, "range", 2 => [ifPositive 0 true (operand .amount 1)]
  | .length, "slice", _ => [operand m 0, ifPositive 2 true (operand .amount 2)]
  | .length, _, _ => if keepsLength.contains name then [operand m 0] else []
  | _, _, _ => []

/-- The rule applies to these operands, and gives this bound. -/
def Rule.Gives (ops : Operations) (operands : List Value) : Rule → Nat → Prop
  | .operand m index, n => ∃ v, operands[index]? = some v ∧ ops.measure m v ≤ n
  | .plus a b, n => ∃ x y, a.Gives ops operands x ∧ b.Gives ops operands y ∧ x + y ≤ n
  | .times a b, n => ∃ x y, a.Gives ops operands x ∧ b.Gives ops operands y ∧ x * y ≤ n
  | .ifPositive index orZero rule, n =>
    (∃ v, operands[index]? = some v ∧ ops.measure .sign v ≤ orZero.toNat) ∧ rule.Gives ops operands n

/-- Each law is about the runtime's operation of that name, where it does not fail. -/
structure Operations.Lawful (ops : Operations) (size : Size → Nat) : Prop where
  fits m bound v : (ops.unary (.fits m bound) v).truthy ↔ ops.measure m v ≤ bound.eval size
  other m name operands n : ∀ rule ∈ Measure.rules m name (List.length operands),
    rule.Gives ops operands n → ops.measure m (ops.unary (.other name) (.list operands)) ≤ n
  items v : ops.measure .length (ops.unary .items v) ≤ ops.measure .length v
  convert m name v : ops.measure m (ops.unary (.convert name) v) ≤ ops.measure m v
  limited v limit : ops.measure .length (ops.binary .limited v limit) ≤ ops.measure .length v ∧
    (ops.measure .sign limit = 0 → ops.measure .length (ops.binary .limited v limit) ≤ ops.measure .amount limit)
  fieldOfNull name : ops.unary (.field name) .null = .null
  less digits places v : 0 ≤ digits → (ops.binary .less (.number digits places) v).truthy → ops.measure .sign v = 0
  atMost digits places v : 0 < digits → (ops.binary .atMost (.number digits places) v).truthy → ops.measure .sign v = 0

/-- Each uninterpreted operation gives `null`. -/
def Operations.blank (size : Size → Nat) : Operations where
  unary
    | .fits m bound, v => .bool ((m.of? v).getD 0 ≤ bound.eval size)
    | _, _ => .null
  binary _ _ _ := .null
  converted _ _ := 0

/-- The laws do not contradict each other, so a theorem that assumes them is not vacuous. -/
theorem Operations.blank_lawful (size : Size → Nat) : (blank size).Lawful size := by
  have null (m : Measure) : (m.of? .null).getD 0 = 0 := by cases m <;> rfl
  constructor <;> simp [blank, measure, Value.truthy, null]

/-- The items of a written list. -/
def Expr.items? : Expr → Option (List Expr)
  | .nil => some []
  | .binary .cons item rest => rest.items?.map (item :: ·)
  | _ => none

theorem Expr.eval_items {ops vars given} {e : Expr} {items} (h : e.items? = some items) :
    e.eval ops vars given = .list (items.map (·.eval ops vars given)) := by
  fun_induction items? e generalizing items with
  | case1 => cases h; rfl
  | case2 item rest ih =>
    obtain ⟨_, found, rfl⟩ := Option.map_eq_some_iff.mp h
    simp [eval, ih found, Binary.apply?]
  | case3 => contradiction

/-- The measure of a written number or list. -/
def Expr.written? (e : Expr) (m : Measure) : Option Nat :=
  match e, m with
  | .number digits places, _ => m.of? (.number digits places)
  | _, .length => e.items?.map List.length
  | _, _ => none

theorem Expr.written?_sound {ops : Operations} {vars given} {e : Expr} {m n} (h : e.written? m = some n) :
    ops.measure m (e.eval ops vars given) = n := by
  unfold written? at h
  split at h
  · simp [eval, Operations.measure, h]
  · obtain ⟨_, found, rfl⟩ := Option.map_eq_some_iff.mp h
    simp [eval_items found, Operations.measure, Measure.of?]
  · contradiction

end Spexc
