import Spexc.Check.Basic

/-!
# 3. Parallel branches do not interfere through variables

In any run a statement accesses only variables that occur in it, so it is enough to compare those of the branches.
-/

namespace Spexc
open Tree

def contest (site : Site) (variables : VarSet) : List Fault := bif variables.beq 0 then [] else [{ site, variables }]

/-- The variables that a statement may read or write, and the conflicts inside it. -/
def Stmt.survey : Stmt → Footprint × List Fault
  | .step _ reads _ saves _ => (reads.footprint saves, [])
  | .require .. | .exit _ => (⟨0, 0⟩, [])
  | .on _ a b => (a.survey.1.join b.survey.1, a.survey.2 ++ b.survey.2)
  | .branch _ reads _ a b => ((reads.footprint []).join (a.survey.1.join b.survey.1), a.survey.2 ++ b.survey.2)
  | .repeat _ _ body | .marked _ body => body.survey
  | .both site a b =>
    (a.survey.1.join b.survey.1, contest site (a.survey.1.conflicts b.survey.1) ++ a.survey.2 ++ b.survey.2)
  | .iteration site own body => (body.survey.1, contest site (body.survey.1.writesOutside own) ++ body.survey.2)

def Stmt.races (s : Stmt) : List Fault := s.survey.2

/-! ## Soundness -/

def Footprint.Within (a b : Footprint) : Prop :=
  ∀ x, (a.reads.testBit x → b.reads.testBit x) ∧ (a.writes.testBit x → b.writes.testBit x)

theorem no_race {site} {real most : VarSet} (ok : contest site most = []) (h : ∀ x, real.testBit x → most.testBit x)
    (e : Event) (raced : raceOn site real = some e) : False := by
  have : most = 0 := by unfold contest at ok; apply Nat.eq_of_beq_eq_true; grind
  have : real = 0 := Nat.eq_of_testBit_eq (by simp_all)
  simp [raceOn, this] at raced

theorem Stmt.survey_sound {ops size call} (calls : Call.Safe ops (fun e => ∀ site, e ≠ .race site) call) (s : Stmt) :
    ∀ place store, s.survey.2 = [] →
      (s.run size call place store).Safe ops (fun e => ∀ site, e ≠ .race site) (·.touched.Within s.survey.1) := by
  induction s with (intro place store ok; simp only [survey, List.append_eq_nil_iff] at ok ⊢)
  | step =>
    apply step_safe calls <;> simp [Footprint.Within, Footprint.join, Reads.footprint]
  | require => exact require_safe (by simp [Footprint.Within]) (by simp [Footprint.Within])
  | exit => simp [run, Safe, Footprint.Within]
  | on ending a b ihA ihB =>
    refine (ihA _ _ ok.1).bind fun r h => ?_
    split
    · exact after_safe ((ihB _ _ ok.2).mono (by grind [Footprint.Within, Footprint.join]))
    · grind [Safe, Footprint.Within, Footprint.join]
  | branch site reads condition a b ihA ihB =>
    refine reading_safe (by simp) ?_ (deciding_safe ?_ ?_)
    iterate 2 grind [Footprint.Within, Footprint.join]
    split
    · exact (ihA _ _ ok.1).mono (by grind [Footprint.Within, Footprint.join])
    · exact (ihB _ _ ok.2).mono (by grind [Footprint.Within, Footprint.join])
  | «repeat» id limit body ih =>
    refine counting_safe fun n positive => ?_
    clear positive
    have start : Footprint.Within ⟨0, 0⟩ body.survey.1 := by simp [Footprint.Within]
    generalize 1 = number, (⟨0, 0⟩ : Footprint) = touched at start ⊢
    induction n generalizing number touched store with
    | zero => exact start
    | succ n more =>
      refine (ih _ _ ok).bind fun r h => ?_
      split
      · exact more _ _ _ (by grind [Footprint.Within, Footprint.join])
      · grind [Safe, Footprint.Within, Footprint.join]
  | both site a b ihA ihB =>
    refine (ihA _ _ ok.1.2).bind fun l hl => (ihB _ _ ok.2).bind fun r hr =>
      .noteIf (fun e h => (no_race ok.1.1 ?_ e h).elim) ?_
    · grind [Footprint.Within, Footprint.conflicts]
    · grind [Safe, Footprint.Within, Footprint.join]
  | iteration site own body ih =>
    refine (ih _ _ ok.2).bind fun r hr => .noteIf (fun e h => (no_race ok.1 ?_ e h).elim) hr
    grind [Footprint.Within, Footprint.writesOutside]
  | marked _ _ ih => exact marked_safe (ih _ _ ok)

theorem Program.raceFree {p : Program} (h : p.passes Stmt.races) : p.RaceFree :=
  always fun m hm _ _ _ _ calls => (m.body.survey_sound calls _ _ (passes_iff.mp h m hm)).mono fun _ _ => trivial

end Spexc
