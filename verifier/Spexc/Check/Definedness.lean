import Spexc.Check.Basic

/-!
# 1. No run reads an unset variable

The checker carries forward the set of variables that every path has set.
-/

namespace Spexc
open Tree

/-- The variables that are definitely set at a point. `none` says that no run gets there. -/
abbrev Known := Option VarSet

def Known.meet : Known → Known → Known
  | some a, some b => some (a &&& b)
  | none, k | k, none => k

/-- What is known at each exit of a statement. -/
structure Exits where
  faults : List Fault
  (done onBreak onContinue onReturn onFail : Known)

def Exits.at (x : Exits) : Ending → Known
  | .done => x.done | .break => x.onBreak | .continue => x.onContinue | .return => x.onReturn | .fail => x.onFail

def Exits.of (faults : List Fault) (f : Ending → Known) : Exits :=
  ⟨faults, f .done, f .break, f .continue, f .return, f .fail⟩

def Exits.leaf (faults : List Fault) (done : Known) (failed : VarSet) : Exits := ⟨faults, done, none, none, none, failed⟩

def Reads.unset (reads : Reads) (site : Site) (set : VarSet) : List Fault :=
  bif Nat.beq (Nat.land (VarSet.of reads.plain) set) (VarSet.of reads.plain) then []
  else [{ site, variables := VarSet.of reads.plain ^^^ VarSet.of reads.plain &&& set }]

def Stmt.flow : Stmt → VarSet → Exits
  | .step site reads _ saves _, set => .leaf (reads.unset site set) (some (set ||| VarSet.of saves)) set
  | .require .., set => .leaf [] (some set) set
  | .exit ending, set => .of [] fun e => if e = ending then some set else none
  | .on ending first second, set =>
    let a := first.flow set
    match a.at ending with
    | none => a
    | some between =>
      let b := second.flow between
      .of (a.faults ++ b.faults) fun e => if e = ending then b.at e else (a.at e).meet (b.at e)
  | .branch site reads _ yes no, set =>
    let a := yes.flow set
    let b := no.flow set
    .of (reads.unset site set ++ a.faults ++ b.faults) fun e => if e = .fail then some set else (a.at e).meet (b.at e)
  -- The first iteration has the fewest variables set, so one pass is enough.
  | .repeat _ limit body, set =>
    let a := body.flow set
    .of a.faults fun e => if e = .done ∧ !limit.isPositive then some set else a.at e
  | .both _ left right, set =>
    let a := left.flow set
    let b := right.flow set
    .leaf (a.faults ++ b.faults) (a.done.bind fun l => b.done.map (l ||| ·)) set
  | .iteration _ _ body, set | .marked _ body, set => body.flow set

def Stmt.unsetReads (s : Stmt) : List Fault := (s.flow 0).faults

/-! ## Soundness -/

def Store.Covers (store : Store) (known : Known) : Prop := ∃ set, known = some set ∧ ∀ x, set.testBit x → store.has x

theorem Store.Covers.meet {store : Store} {a b : Known} (h : store.Covers a ∨ store.Covers b) : store.Covers (a.meet b) := by
  cases a <;> cases b <;> simp_all [Covers, Known.meet] <;> grind

@[simp] theorem Exits.at_of (faults f e) : (Exits.of faults f).at e = f e := by cases e <;> rfl
@[simp] theorem Exits.faults_of (faults f) : (Exits.of faults f).faults = faults := rfl

theorem Store.has_set (store : Store) (xs v x) : (store.set xs v).has x ↔ x ∈ xs ∨ store.has x := by
  simp only [has, lookup_set]; grind

theorem Reads.unset_sound {reads : Reads} {site set} (h : reads.unset site set = []) {x} (hx : x ∈ reads.plain) :
    set.testBit x := by
  have : VarSet.of reads.plain &&& set = VarSet.of reads.plain := by
    simp only [unset, Nat.land_eq] at h; apply Nat.eq_of_beq_eq_true; grind
  simpa [hx] using congrArg (·.testBit x) this

/-- Variables stay set, and those that the checker relies on for this ending are set. -/
theorem Stmt.flow_sound {ops size call} (calls : Call.Safe ops (fun e => ∀ site x, e ≠ .unset site x) call) (s : Stmt) :
    ∀ set place (store : Store), (s.flow set).faults = [] → (∀ x, set.testBit x → store.has x) →
      (s.run size call place store).Safe ops (fun e => ∀ site x, e ≠ .unset site x)
        fun r => (∀ x, store.has x → r.store.has x) ∧ r.store.Covers ((s.flow set).at r.ending) := by
  induction s with (intro set place store ok covered; have start : store.Covers (some set) := ⟨_, rfl, covered⟩)
  | step site reads action saves conditions =>
    refine step_safe calls (by simp) (by simp) (fun x hx => by simp [covered x (Reads.unset_sound ok hx)])
      ⟨fun _ h => h, start⟩ fun v _ _ => ⟨?_, _, rfl, ?_⟩
    all_goals grind [Store.has_set, VarSet.testBit_of]
  | require => exact require_safe ⟨fun _ h => h, start⟩ ⟨fun _ h => h, start⟩
  | exit => simpa [run, Safe, flow]
  | on ending first second ihFirst ihSecond =>
    cases between : (first.flow set).at ending <;>
      simp only [flow, between, Exits.faults_of, Exits.at_of, List.append_eq_nil_iff] at ok ⊢
    · refine (ihFirst _ _ _ ok covered).bind fun r h => ?_
      split
      · simp_all [Store.Covers]
      · exact h
    · refine (ihFirst _ _ _ ok.1 covered).bind fun r h => ?_
      split
      · refine after_safe ((ihSecond _ _ _ ok.2 (by grind [Store.Covers])).mono ?_)
        grind [Store.Covers.meet]
      · grind [Safe, Store.Covers.meet]
  | branch site reads condition yes no ihYes ihNo =>
    simp only [flow, Exits.faults_of, Exits.at_of, List.append_eq_nil_iff] at ok ⊢
    refine reading_safe (fun x hx => by simp [covered x (Reads.unset_sound ok.1.1 hx)]) (by simpa)
      (deciding_safe (by simpa) ?_)
    have stays (later : Store) (h : ∀ x, store.has x → later.has x) : later.Covers (some set) := ⟨_, rfl, by grind⟩
    split
    · exact (ihYes _ _ _ ok.1.2 covered).mono (by grind [Store.Covers.meet])
    · exact (ihNo _ _ _ ok.2 covered).mono (by grind [Store.Covers.meet])
  | «repeat» id limit body ih =>
    have loop (n) : ∀ number touched (store : Store), (∀ x, set.testBit x → store.has x) →
        (iterations (fun number => body.run size call (place.iteration number id)) n number touched store).Safe ops
          (fun e => ∀ site x, e ≠ .unset site x) fun r => (∀ x, store.has x → r.store.has x) ∧
            (n = 0 ∧ r.ending = .done ∨ r.store.Covers ((body.flow set).at r.ending)) := by
      induction n with intro number touched store covered
      | zero => simp [iterations, Safe]
      | succ n more =>
        refine (ih _ _ _ ok covered).bind fun r h => ?_
        split
        · exact (more _ _ _ (by grind)).mono (by grind [Store.Covers])
        · exact ⟨h.1, .inr h.2⟩
    refine counting_safe fun n positive => ?_
    refine (loop n _ _ _ covered).mono fun r h => ⟨h.1, ?_⟩
    simp only [flow, Exits.at_of]
    split
    · exact ⟨_, rfl, by grind⟩
    · grind
  | both site left right ihLeft ihRight =>
    simp only [flow, Exits.leaf, List.append_eq_nil_iff] at ok ⊢
    refine (ihLeft _ _ _ ok.1 covered).bind fun l ⟨_, _, _, _⟩ =>
      (ihRight _ _ _ ok.2 (by grind)).bind fun r ⟨_, _, _, _⟩ => .noteIf (by grind [raceOn]) ⟨by grind, ?_⟩
    split <;> simp_all [Exits.at, Store.Covers] <;> grind
  | iteration site own body ih => exact (ih _ _ _ ok covered).bind fun r h => .noteIf (by grind [raceOn]) h
  | marked _ _ ih => exact marked_safe (ih _ _ _ ok covered)

theorem Program.readsOnlySet {p : Program} (h : p.passes Stmt.unsetReads) : p.ReadsOnlySet :=
  always fun m hm _ _ _ _ calls => (m.body.flow_sound calls 0 _ _ (passes_iff.mp h m hm) (by simp)).mono fun _ _ => trivial

end Spexc
