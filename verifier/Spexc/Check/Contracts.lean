import Spexc.Check.Basic
import Spexc.Check.Sizes

/-!
# 5. Every `requires` follows from what comes before it

The checker works backwards, by weakest preconditions. Each `requires` becomes a goal. An assignment rewrites the
goals, an `ensures`, a type or a guard discharges those that it implies, and none may be left at the module's start.
The compiler's rulings and bounds are proved in the same way, each `Duty` in a pass of its own.
-/

namespace Spexc
open Tree

/-! ## Implication -/

/-- Splits a claim into claims that all hold exactly when it does. -/
def Expr.claims : Expr → Bool → List Claim
  | .not e, truth => e.claims !truth
  | .and a b, true => a.claims true ++ b.claims true
  | e, truth => [(truth, e)]

/-- Whether the claim is true as soon as the values of the `known` parts are substituted. -/
def Claim.computes (goal : Claim) (known : Expr → Option Value) : Bool := (goal.2.eval? known).any (·.truthy == goal.1)

/-- The bounds on a number, each of which gives this answer when it is compared with a constant. -/
def Binary.bounds (truth isLeft : Bool) (digits : Int) (places : Nat) : Binary → List Bound
  | .less => [⟨truth != isLeft, truth, digits, places⟩]
  | .atMost => [⟨truth != isLeft, !truth, digits, places⟩]
  | .equals => if truth then [] else [⟨true, true, digits, places⟩, ⟨false, true, digits, places⟩]
  | _ => []

/-- The bounds on `e`, each of which makes the claim true. -/
def Claim.bounds (e : Expr) : Claim → List Bound
  | (truth, .binary op a (.number digits places)) => if a = e then op.bounds truth true digits places else []
  | (truth, .binary op (.number digits places) b) => if b = e then op.bounds truth false digits places else []
  | _ => []

def Claim.gives (fact goal : Claim) : Bool :=
  fact == goal ||
  match fact, goal with
  | (true, .test (.isOneOf words) e), _ => words.all fun word => goal.computes fun part => if part = e then some (.text word) else none
  | (true, .test .isBoolean e), (_, .and ..) =>
    [true, false].all fun truth => goal.computes fun part => if part = e then some (.bool truth) else none
  | (true, .test (.isWithin bound) e), _ => (goal.bounds e).any bound.implies
  | (true, .test p e), (true, .test q e') => p.entails q && e == e'
  | _, _ => false

def follows (facts : List Claim) (e : Expr) (truth : Bool) : Bool :=
  facts.any (·.gives (truth, e)) || Claim.computes (truth, e) (fun _ => none) ||
  match e with
  | .not e => follows facts e !truth
  | .and a b => if truth then follows facts a true && follows facts b true else follows facts a false || follows facts b false
  | _ => false

/-! ## The checker -/

structure Goal where
  claim : Claim
  site : Site
  text : String

abbrev Goals := List Goal

namespace Goals

/-- A goal that cannot be carried further back. Only an unreachable path can still discharge it. -/
def lost (goal : Goal) : Goal := { goal with claim := (true, .bool false) }

def has (goals : Goals) (goal : Goal) : Bool := goals.any fun other => other.site == goal.site && other.claim == goal.claim

def union (a b : Goals) : Goals := a ++ b.filter (!a.has ·)

def given (goals : Goals) (facts : List Claim) : Goals :=
  goals.filter fun goal => !bif goal.claim matches (_, .unary (.fits ..) _) then goal.claim.fits facts else follows facts goal.claim.2 goal.claim.1

def rewrite (goals : Goals) (f : Expr → Expr) : Goals := goals.map fun goal => { goal with claim := (goal.claim.1, f goal.claim.2) }

/-- The goals before `saves` are set to the step's answer, of which `facts` are known. -/
def rewritten (goals : Goals) (action : Action) (saves : List Var) (facts : List Claim) : Goals :=
  let unsettled := (goals.rewrite (·.subst (fun x => if x ∈ saves then .answer else .var x) .null)).given facts
  match action with
  | .compute e => unsettled.rewrite (·.subst .var e)
  | _ => unsettled.map fun goal => if goal.claim.2.subst .var .null = goal.claim.2 then goal else lost goal

/-- A bound on a variable that the step does not set. Most steps pass only these on, so that is kept quick. -/
def isUntouched (saves : List Var) : Claim → Bool
  | (_, .unary (.fits .length _) (.var x)) | (_, .unary (.fits .amount _) (.var x)) => !saves.any (Nat.beq x)
  | _ => false

def before (goals : Goals) (action : Action) (saves : List Var) (facts : List Claim) : Goals :=
  bif goals.all (isUntouched saves ·.claim) then goals else goals.rewritten action saves facts

/-- `f goals`. The kernel is lazy, and this makes it evaluate the list first. -/
def force {α : Type} : Goals → (Goals → α) → α
  | [], f => f []
  | goal :: rest, f => force rest fun rest => f (goal :: rest)

end Goals

def Duty.isLike : Duty → Duty → Bool
  | .written _, .written _ | .ruling, .ruling | .bound, .bound => true
  | _, _ => false

def Duty.text : Duty → String
  | .written text => text
  | _ => ""

/-- The goals before a loop's count is taken. -/
def Limit.before (limit : Limit) (duty : Duty) (goals : Goals) : Goals :=
  match duty, limit.claim with
  | .bound, some bound =>
    let claim := (true, .unary (.fits limit.measure bound) limit.of)
    Goals.union (Goals.given [⟨claim, limit.site, ""⟩] []) (goals.given [claim])
  | _, _ => goals

/-- What must hold before a statement, for its duties of one kind to be met and for `post` to hold at each ending. -/
def Stmt.goals (duty : Duty) : Stmt → (post : Ending → Goals) → Goals
  | .step _ _ action saves conditions, post =>
    ((post .done).before action saves ((Expr.all conditions).claims true)).union (post .fail)
  | .require site own condition, post =>
    Goals.union (if duty.isLike own then (condition.claims true).map (⟨·, site, own.text⟩) else [])
      (((post .done).given (if duty.isLike own ∨ own.ending = .fail then condition.claims true else [])).union (post .fail))
  | .exit ending, post => post ending
  | .on ending first second, post =>
    (second.goals duty post).force fun between => first.goals duty fun e => if e = ending then between else post e
  | .branch _ _ condition yes no, post =>
    (((yes.goals duty post).given (condition.claims true)).union ((no.goals duty post).given (condition.claims false))).union (post .fail)
  -- The candidate invariant is what one iteration and the code after the loop need. A second pass checks it.
  | .repeat _ limit body, post =>
    ((body.goals duty fun e => if e = .done then [] else post e).union (post .done)).force fun invariant =>
    (body.goals duty fun e => if e = .done then invariant else post e).force fun needed =>
      limit.before duty <|
        Goals.union (if limit.isPositive then needed else invariant) (((needed.given []).filter (!invariant.has ·)).map Goals.lost)
  | .both _ left right, post =>
    (right.goals duty fun e => if e = .done then post .done else post .fail).force fun ifDone =>
    (right.goals duty fun _ => post .fail).force fun ifFailed => left.goals duty fun e => if e = .done then ifDone else ifFailed
  | .iteration _ _ body, post | .marked _ body, post => body.goals duty post

/-- No variable is set at the start, and one that is not set has the value `null`. -/
def Stmt.unproved (duty : Duty) (s : Stmt) : List Fault :=
  let start (e : Expr) := if duty.isLike .bound then e.subst (fun _ => .null) .answer else e
  (((s.goals duty fun _ => []).rewrite start).given []).map fun goal => { site := goal.site, text := goal.text }

/-! ## Soundness -/

variable {ops : Operations} {vars : Var → Value} {answer : Value} {size : Size → Nat}

theorem Expr.claims_iff (e : Expr) (truth : Bool) :
    (∀ c ∈ e.claims truth, c.Holds ops vars answer) ↔ (e.eval ops vars answer).truthy = truth := by
  fun_induction claims e truth with
  | case1 e truth ih => rw [ih]; simp [eval, Value.truthy]
  | case2 a b ihA ihB => rw [List.forall_mem_append, ihA, ihB]; simp [eval, Value.truthy]
  | case3 => simp [Claim.Holds]

theorem Claim.computes_sound {goal : Claim} {known} (sound : ∀ e v, known e = some v → Expr.eval ops vars answer e = v)
    (h : goal.computes known) : goal.Holds ops vars answer := by
  have := Expr.eval?_sound sound goal.2
  grind [computes, Holds, Option.any_eq_true]

theorem Claim.bounds_sound {goal : Claim} {e bound digits places} (h : bound ∈ goal.bounds e)
    (value : e.eval ops vars answer = .number digits places) (admits : bound.admits digits places) :
    goal.Holds ops vars answer := by
  unfold bounds at h
  split at h <;> (try split at h) <;> (try contradiction) <;> subst_vars
  all_goals
    unfold Binary.bounds at h
    split at h <;> simp [Holds, Expr.eval, value, Binary.apply?, Value.equals?, Value.truthy] <;>
      grind [Bound.admits, Bound.margin]

theorem Claim.gives_sound {fact goal : Claim} (h : fact.gives goal) (holds : fact.Holds ops vars answer) :
    goal.Holds ops vars answer := by
  simp only [gives, Bool.or_eq_true, beq_iff_eq] at h
  rcases h with rfl | h
  · exact holds
  split at h
  next words e =>
    cases value : e.eval ops vars answer <;> simp [Holds, Expr.eval, value, Predicate.test, Value.truthy] at holds
    exact computes_sound (by grind) (List.all_eq_true.mp h _ holds)
  next e _ _ _ =>
    cases value : e.eval ops vars answer <;> simp [Holds, Expr.eval, value, Predicate.test, Value.truthy] at holds
    next truth => exact computes_sound (by grind) (List.all_eq_true.mp h truth (by cases truth <;> simp))
  next bound e =>
    cases value : e.eval ops vars answer <;> simp [Holds, Expr.eval, value, Predicate.test, Value.truthy] at holds
    obtain ⟨_, found, implied⟩ := List.any_eq_true.mp h
    exact bounds_sound found value (Bound.implies_sound implied holds)
  · simp only [Bool.and_eq_true, beq_iff_eq] at h
    exact h.2 ▸ Predicate.entails_sound h.1 holds
  · contradiction

theorem follows_sound {facts : List Claim} (known : ∀ c ∈ facts, c.Holds ops vars answer) (e : Expr) :
    ∀ truth, follows facts e truth → (e.eval ops vars answer).truthy = truth := by
  induction e
  all_goals
    intro truth h
    unfold follows at h
    simp only [Bool.or_eq_true, List.any_eq_true] at h
    rcases h with (⟨c, hc, h⟩ | h) | h
    · exact Claim.gives_sound h (known c hc)
    · exact Claim.computes_sound (by simp) h
    · first | contradiction | (simp only [Expr.eval, Value.truthy.eq_2]; grind)

def Goals.Hold (ops : Operations) (vars : Var → Value) (answer : Value) (goals : Goals) : Prop :=
  ∀ goal ∈ goals, goal.claim.Holds ops vars answer

namespace Goals

@[simp] theorem force_eq {α : Type} (goals : Goals) (f : Goals → α) : goals.force f = f goals := by
  induction goals generalizing f <;> simp_all [force]

theorem Hold.has {goals : Goals} {goal} (h : goals.Hold ops vars answer) (has : goals.has goal) :
    goal.claim.Holds ops vars answer := by
  grind [Hold, Goals.has]

@[simp] theorem hold_union {a b : Goals} : (a.union b).Hold ops vars answer ↔ a.Hold ops vars answer ∧ b.Hold ops vars answer := by
  have := @Hold.has ops vars answer a
  grind [Hold, union]

theorem Hold.of_given (laws : ops.Lawful size) {goals : Goals} {facts} (h : (goals.given facts).Hold ops vars answer)
    (known : ∀ c ∈ facts, c.Holds ops vars answer) : goals.Hold ops vars answer := fun goal _ => by
  have := follows_sound known goal.claim.2 goal.claim.1
  have := @Claim.fits_sound ops vars answer size laws facts known goal.claim
  have := h goal
  grind [given, Claim.Holds]

theorem lost_fails (goal : Goal) : ¬ (lost goal).claim.Holds ops vars answer := by
  simp [lost, Claim.Holds, Expr.eval, Value.truthy]

theorem Hold.of_rewritten (laws : ops.Lawful size) {goals : Goals} {action saves facts} {store : Store}
    (h : (goals.rewritten action saves facts).Hold ops store.get .null)
    (computed : ∀ e, action = .compute e → answer = e.eval ops store.get .null)
    (known : ∀ c ∈ facts, c.Holds ops store.get answer) : goals.Hold ops (store.set saves answer).get .null := by
  have saved : (store.set saves answer).get = fun x => (if x ∈ saves then Expr.answer else .var x).eval ops store.get answer := by
    funext x; simp only [Store.get, Store.lookup_set]; split <;> rfl
  suffices (goals.rewrite (·.subst (fun x => if x ∈ saves then .answer else .var x) .null)).Hold ops store.get answer by
    simpa [Hold, rewrite, Claim.Holds, Expr.eval_subst, Expr.eval.eq_3, saved] using this
  refine of_given laws (fun goal hg => ?_) known
  simp only [rewritten] at h; split at h <;> have := h _ (List.mem_map_of_mem hg)
  · simpa [Claim.Holds, Expr.eval_subst, Expr.eval, computed _ rfl] using this
  · split at this
    next same => rw [Claim.Holds, ← same, Expr.eval_subst]; exact this
    · exact (lost_fails _ this).elim

theorem Hold.of_before (laws : ops.Lawful size) {goals : Goals} {action saves facts} {store : Store}
    (h : (goals.before action saves facts).Hold ops store.get .null)
    (computed : ∀ e, action = .compute e → answer = e.eval ops store.get .null)
    (known : ∀ c ∈ facts, c.Holds ops store.get answer) : goals.Hold ops (store.set saves answer).get .null := by
  cases quick : goals.all (isUntouched saves ·.claim) <;> simp only [before, quick, cond_true, cond_false] at h
  · exact h.of_rewritten laws computed known
  intro goal hg
  have holds := h goal hg
  have untouched : isUntouched saves goal.claim := List.all_eq_true.mp quick goal hg
  have same (x) (h : (!saves.any (Nat.beq x)) = true) : (store.set saves answer).get x = store.get x := by
    have : x ∉ saves := fun found => by simp [List.any_eq_true.mpr ⟨x, found, Nat.beq_refl x⟩] at h
    simp [Store.get, Store.lookup_set, this]
  generalize goal.claim = claim at holds untouched ⊢
  unfold isUntouched at untouched
  split at untouched <;> first | contradiction | simpa only [Claim.Holds, Expr.eval, same _ untouched] using holds

end Goals

theorem Limit.before_sound (laws : ops.Lawful size) {limit : Limit} {duty goals} (h : (limit.before duty goals).Hold ops vars answer) :
    goals.Hold ops vars answer ∧ ∀ claim ∈ limit.claim, claim.eval size < ops.measure limit.measure (limit.of.eval ops vars answer) →
      ∀ site, .overrun limit.site ≠ duty.fault site := by
  unfold before at h
  split at h
  next bound claimed =>
    have ⟨own, others⟩ := Goals.hold_union.mp h
    have holds := own.of_given laws (by simp) _ (List.mem_singleton_self _)
    have := (Claim.holds_fits laws).mp holds
    exact ⟨others.of_given laws (by simpa using holds), by grind⟩
  next unclaimed =>
    refine ⟨h, fun claim claimed _ site same => unclaimed claim ?_ claimed⟩
    unfold Duty.fault at same
    split at same <;> first | rfl | contradiction

theorem Stmt.goals_sound {call} {duty : Duty} (laws : ops.Lawful size)
    (calls : Call.Safe ops (fun e => ∀ site, e ≠ duty.fault site) call) (s : Stmt) :
    ∀ post place (store : Store), (s.goals duty post).Hold ops store.get .null →
      (s.run size call place store).Safe ops (fun e => ∀ site, e ≠ duty.fault site)
        fun r => (post r.ending).Hold ops r.store.get .null := by
  have other (e : Event) (h : !(e matches .unmet _ | .reached _ | .overrun _)) (site) : e ≠ duty.fault site := by
    rintro rfl; cases duty <;> contradiction
  have noRace (site contested e) (h : raceOn site contested = some e) := other e (by grind [raceOn])
  induction s with (intro post place store pre; simp only [goals, Goals.force_eq, Goals.hold_union] at pre)
  | step =>
    exact step_safe calls (fun _ => other _ rfl) (fun _ _ _ => other _ rfl) (fun _ _ _ => other _ rfl) pre.2
      fun v computed holds => pre.1.of_before laws computed ((Expr.claims_iff ..).mpr holds)
  | require site own condition =>
    refine deciding_safe pre.2.2 ?_
    split
    · refine pre.2.1.of_given laws ?_
      split <;> first | exact (Expr.claims_iff ..).mpr ‹_› | simp
    next fails =>
      have unlike : ¬ duty.isLike own := fun like =>
        fails ((condition.claims_iff true).mp fun c hc => pre.1 ⟨c, site, own.text⟩ (by simpa [like]))
      refine ⟨by clear pre calls other noRace; cases duty <;> cases own <;> simp_all [Duty.isLike, Duty.fault], ?_⟩
      cases own with
      | bound => exact pre.2.1.of_given laws (by simp [unlike, Duty.ending])
      | _ => exact pre.2.2
  | exit => exact pre
  | on ending first second ihFirst ihSecond =>
    refine (ihFirst _ _ _ pre).bind fun r h => ?_
    split <;> simp only [*, if_true, if_false] at h
    · exact after_safe (ihSecond _ _ _ h)
    · exact h
  | branch site reads condition yes no ihYes ihNo =>
    refine reading_safe (fun _ _ _ => other _ rfl) pre.2 (deciding_safe pre.2 ?_)
    split
    · exact ihYes _ _ _ (pre.1.1.of_given laws ((Expr.claims_iff ..).mpr ‹_›))
    · exact ihNo _ _ _ (pre.1.2.of_given laws ((Expr.claims_iff ..).mpr (by grind)))
  | «repeat» id limit body ih =>
    have within := (Limit.before_sound laws pre).2
    replace pre := (Limit.before_sound laws pre).1
    refine counting_safe (fun n positive => ?_) within
    rw [Goals.hold_union] at pre
    generalize guess : Goals.union _ (post .done) = invariant at pre
    have leaves {vars} (h : invariant.Hold ops vars .null) := (Goals.hold_union.mp (guess ▸ h)).2
    have again {vars} (h : invariant.Hold ops vars .null) :
        (body.goals duty fun e => if e = .done then invariant else post e).Hold ops vars .null := by
      refine .of_given laws (facts := []) (fun goal hg => h.has (Classical.byContradiction fun _ => ?_)) (by simp)
      exact Goals.lost_fails goal (pre.2 _ (List.mem_map_of_mem (by grind)))
    have start : invariant.Hold ops store.get .null ∨ 0 < n ∧
        (body.goals duty fun e => if e = .done then invariant else post e).Hold ops store.get .null := by
      grind
    clear pre guess positive within other noRace
    generalize 1 = number, (⟨0, 0⟩ : Footprint) = touched at start ⊢
    induction n generalizing number touched store with
    | zero => exact leaves (by simpa using start)
    | succ n more =>
      refine (ih _ _ _ (start.elim again And.right)).bind fun r h => ?_
      split
      · exact more _ (by grind) _ _
      · grind [Safe]
  | both site left right ihLeft ihRight =>
    refine (ihLeft _ _ _ pre).bind fun l h => ?_
    split at h <;> exact (ihRight _ _ _ h).bind fun r _ => .noteIf (noRace _ _) (by grind [Safe])
  | iteration site own body ih => exact (ih _ _ _ pre).bind fun r h => .noteIf (noRace _ _) h
  | marked _ _ ih => exact marked_safe (ih _ _ _ pre) ⟨fun _ => other _ rfl, fun _ => other _ rfl⟩

theorem Program.meets {p : Program} {duty} (h : p.passes (Stmt.unproved duty)) : p.Always fun e => ∀ site, e ≠ duty.fault site :=
  always_lawful fun m hm ops _ _ _ laws calls => by
    have settled := List.map_eq_nil_iff.mp (passes_iff.mp h m hm)
    have none : Goals.Hold ops (Store.get []) .null [] := by simp [Goals.Hold]
    rw [← settled] at none
    have start := none.of_given laws (by simp)
    refine (m.body.goals_sound laws calls (fun _ => []) _ _ fun goal hg => ?_).mono fun _ _ => trivial
    have := start _ (List.mem_map_of_mem hg)
    dsimp only at this
    split at this
    · rw [Claim.Holds, Expr.eval_subst] at this; exact this
    · exact this

theorem Program.meetsRequires {p : Program} (h : p.passes (Stmt.unproved (.written ""))) : p.MeetsRequires := meets h

theorem Program.rulingsHold {p : Program} (h : p.passes (Stmt.unproved .ruling)) : p.RulingsHold := meets h

theorem Program.boundsHold {p : Program} (h : p.passes (Stmt.unproved .bound)) : p.BoundsHold := meets h

end Spexc
