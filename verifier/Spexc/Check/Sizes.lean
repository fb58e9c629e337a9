import Spexc.Sizes

/-!
# Bounds on the size of an expression, from what is known of its parts
-/

namespace Spexc
open Polynomial

/-- A condition, with its known or required boolean. -/
abbrev Claim := Bool × Expr

/-- The bound that a fact puts on a measure of `e`. -/
def Claim.size? (m : Measure) (e : Expr) : Claim → Option Polynomial
  | (true, .unary (.fits m' bound) e') => if m' = m ∧ e' = e then some bound else none
  | (true, .binary .less (.number digits _) e') => if m = .sign ∧ 0 ≤ digits ∧ e' = e then some [] else none
  | (true, .binary .atMost (.number digits _) e') => if m = .sign ∧ 0 < digits ∧ e' = e then some [] else none
  | _ => none

def Expr.isNull : Expr → Bool
  | .null => true
  | .unary (.field _) e => e.isNull
  | _ => false

def Rule.sizes (sizes : Measure → Expr → List Polynomial) (operands : List Expr) : Rule → List Polynomial
  | .operand m index => operands[index]?.toList.flatMap (sizes m)
  | .plus a b => (a.sizes sizes operands).flatMap fun p => (b.sizes sizes operands).map (Polynomial.plus p)
  | .times a b => (a.sizes sizes operands).flatMap fun p => (b.sizes sizes operands).map (Polynomial.times p)
  | .ifPositive index orZero rule =>
    if (operands[index]?.toList.flatMap (sizes .sign)).any (le · (constant orZero.toNat)) then rule.sizes sizes operands
    else []

/-- The bounds that the operation at the top of an expression gives, from those of its operands. -/
def Expr.derived (sizes : Measure → Expr → List Polynomial) (m : Measure) : Expr → List Polynomial
  | .unary .items e => if m = .length then sizes m e else []
  | .unary (.convert _) e => sizes m e
  | .binary .limited e limit =>
    if m = .length then sizes m e ++ if (sizes .sign limit).any (le · []) then sizes .amount limit else [] else []
  | .unary (.other name) e =>
    e.items?.toList.flatMap fun operands => (m.rules name operands.length).flatMap (·.sizes sizes operands)
  | _ => []

/-- Each of these bounds the measure. -/
def sizesOf (facts : List Claim) : (depth : Nat) → Measure → Expr → List Polynomial
  | 0, _, _ => []
  | depth + 1, m, e =>
    facts.filterMap (Claim.size? m e) ++ ((e.written? m).toList.map constant ++
      ((if m ≠ .sign ∧ e.isNull then [[]] else []) ++ e.derived (sizesOf facts depth) m))

def Claim.fits (facts : List Claim) : Claim → Bool
  | (true, .unary (.fits m bound) e) => (sizesOf facts 100 m e).any (le · bound)
  | _ => false

/-! ## Soundness -/

variable {ops : Operations} {vars : Var → Value} {answer : Value} {size : Size → Nat}

def Claim.Holds (ops : Operations) (vars : Var → Value) (answer : Value) (claim : Claim) : Prop :=
  (claim.2.eval ops vars answer).truthy = claim.1

theorem Claim.holds_fits (laws : ops.Lawful size) {m bound e} :
    Claim.Holds ops vars answer (true, .unary (.fits m bound) e) ↔ ops.measure m (e.eval ops vars answer) ≤ bound.eval size := by
  simpa [Holds, Expr.eval, Unary.apply?] using laws.fits ..

theorem Claim.size?_sound (laws : ops.Lawful size) {fact : Claim} {m e p} (h : fact.size? m e = some p)
    (holds : fact.Holds ops vars answer) : ops.measure m (e.eval ops vars answer) ≤ p.eval size := by
  have ten (n : Nat) : (0 : Int) < 10 ^ n := Int.pow_pos (by decide)
  have positive {b : Int} {p q} (h : 0 < b * 10 ^ p) : ops.measure .sign (.number b q) = 0 := by
    have : 0 < b := Int.pos_of_mul_pos_left h (ten p)
    simp [Operations.measure, Measure.of?, signOf, this]
  unfold size? at h
  split at h <;> simp only [Option.ite_none_right_eq_some, Option.some.injEq, reduceCtorEq] at h
  · obtain ⟨⟨rfl, rfl⟩, rfl⟩ := h
    exact (holds_fits laws).mp holds
  all_goals
    obtain ⟨⟨rfl, low, rfl⟩, rfl⟩ := h
    simp only [Holds, Expr.eval] at holds
    generalize Expr.eval ops vars answer _ = v at holds ⊢
    apply Nat.le_of_eq
    cases v with
    | number b q =>
      simp [Binary.apply?, Value.truthy] at holds
      first
      | exact positive (Int.lt_of_le_of_lt (Int.mul_nonneg low (Int.le_of_lt (ten q))) holds)
      | exact positive (Int.lt_of_lt_of_le (Int.mul_pos low (ten q)) holds)
    | _ => first | exact laws.less _ _ _ low holds | exact laws.atMost _ _ _ low holds

theorem Expr.isNull_sound (laws : ops.Lawful size) {e : Expr} (h : e.isNull) : e.eval ops vars answer = .null := by
  fun_induction isNull e <;> simp_all [eval, Unary.apply?, laws.fieldOfNull]

section
variable {sizes : Measure → Expr → List Polynomial}
  (sound : ∀ m e, ∀ p ∈ sizes m e, ops.measure m (Expr.eval ops vars answer e) ≤ p.eval size)
include sound

theorem Rule.sizes_sound {operands} (rule : Rule) :
    ∀ p ∈ rule.sizes sizes operands, rule.Gives ops (operands.map (·.eval ops vars answer)) (p.eval size) := by
  induction rule with (intro p h; simp only [Rule.sizes, List.mem_flatMap, List.mem_map, Option.mem_toList] at h)
  | operand m index =>
    obtain ⟨e, found, h⟩ := h
    exact ⟨_, by simp [found], sound _ _ _ h⟩
  | plus a b ihA ihB | times a b ihA ihB =>
    obtain ⟨_, ha, _, hb, rfl⟩ := h
    exact ⟨_, _, ihA _ ha, ihB _ hb, by simp⟩
  | ifPositive index orZero rule ih =>
    simp only [List.mem_ite_nil_right, List.any_eq_true, List.mem_flatMap, Option.mem_toList] at h
    obtain ⟨⟨q, ⟨e, found, hq⟩, small⟩, h⟩ := h
    exact ⟨⟨_, by simp [found], Nat.le_trans (sound _ _ _ hq) (by simpa using le_sound size small)⟩, ih _ h⟩

theorem Expr.derived_sound (laws : ops.Lawful size) {m} {e : Expr} {p} (h : p ∈ e.derived sizes m) :
    ops.measure m (e.eval ops vars answer) ≤ p.eval size := by
  unfold derived at h
  split at h <;> try simp only [List.mem_ite_nil_right, List.mem_append, List.mem_flatMap, Option.mem_toList,
    List.any_eq_true, List.not_mem_nil] at h
  all_goals simp only [eval]
  next e =>
    obtain ⟨rfl, h⟩ := h
    refine Nat.le_trans ?_ (sound _ _ _ h)
    cases e.eval ops vars answer <;> first | exact laws.items _ | exact Nat.le_refl _
  next name e =>
    refine Nat.le_trans ?_ (sound _ _ _ h)
    cases e.eval ops vars answer <;> simp only [Unary.apply?] <;> (try split) <;>
      first | exact Nat.le_refl _ | exact laws.convert ..
  next e limit =>
    have law (v w) : let r := ops.measure .length ((Binary.limited.apply? v w).getD (ops.binary .limited v w))
        r ≤ ops.measure .length v ∧ (ops.measure .sign w = 0 → r ≤ ops.measure .amount w) := by
      cases found : Binary.limited.apply? v w with
      | none => exact laws.limited v w
      | some r =>
        cases v <;> try (simp [Binary.apply?] at found; done)
        rcases w with _ | _ | ⟨n, _ | _⟩ | _ | _ | _ | _ <;> simp [Binary.apply?] at found
        simp [← found.2, Operations.measure, Measure.of?, roundUp]
        omega
    obtain ⟨rfl, h | ⟨⟨q, hq, zero⟩, h⟩⟩ := h
    · exact Nat.le_trans (law ..).1 (sound _ _ _ h)
    · exact Nat.le_trans ((law ..).2 (Nat.le_zero.mp (Nat.le_trans (sound _ _ _ hq) (le_sound size zero)))) (sound _ _ _ h)
  next name e =>
    obtain ⟨operands, found, rule, listed, h⟩ := h
    rw [eval_items found]
    exact laws.other _ _ _ _ rule (by simpa using listed) (rule.sizes_sound sound _ h)

end

theorem sizesOf_sound (laws : ops.Lawful size) {facts : List Claim} (known : ∀ c ∈ facts, c.Holds ops vars answer) (depth) :
    ∀ m e, ∀ p ∈ sizesOf facts depth m e, ops.measure m (Expr.eval ops vars answer e) ≤ p.eval size := by
  induction depth with intro m e p h
  | zero => contradiction
  | succ depth ih =>
    simp only [sizesOf, List.mem_append, List.mem_filterMap, List.mem_map, Option.mem_toList, List.mem_ite_nil_right] at h
    rcases h with ⟨fact, found, h⟩ | ⟨n, h, rfl⟩ | ⟨⟨_, h⟩, -⟩ | h
    · exact Claim.size?_sound laws h (known _ found)
    · simp [Expr.written?_sound h]
    · rw [Expr.isNull_sound laws h]; cases m <;> simp_all [Operations.measure, Measure.of?]
    · exact Expr.derived_sound ih laws h

theorem Claim.fits_sound (laws : ops.Lawful size) {facts : List Claim} (known : ∀ c ∈ facts, c.Holds ops vars answer)
    {goal : Claim} (h : goal.fits facts) : goal.Holds ops vars answer := by
  unfold fits at h
  split at h
  · obtain ⟨p, found, small⟩ := List.any_eq_true.mp h
    exact (holds_fits laws).mpr (Nat.le_trans (sizesOf_sound laws known _ _ _ _ found) (le_sound size small))
  · contradiction

end Spexc
