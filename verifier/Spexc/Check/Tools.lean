import Spexc.Check.Basic

/-!
# 4. Only the permitted tools are called

A model may ask for any tool, but gets only those that its step offers.
-/

namespace Spexc
open Tree

/-- The names that are not permitted. `*` stands for those of a step that offers any tool. -/
def Tools.beyond : Tools → Tools → List String
  | _, .any => []
  | .any, _ => ["*"]
  | .only names, permitted => names.filter (!permitted.has ·)

def Stmt.forbidden (permitted : Tools) : Stmt → List Fault
  | .step site _ action .. => (action.tools.beyond permitted).map fun text => { site, text }
  | .require .. | .exit _ => []
  | .on _ a b | .branch _ _ _ a b | .both _ a b => a.forbidden permitted ++ b.forbidden permitted
  | .repeat _ _ body | .iteration _ _ body | .marked _ body => body.forbidden permitted

/-! ## Soundness -/

theorem Tools.beyond_sound {offered permitted : Tools} (h : offered.beyond permitted = []) {name}
    (has : offered.has name) : permitted.has name := by
  cases offered <;> cases permitted <;> simp_all [beyond, Tools.has]

theorem Stmt.forbidden_sound {ops size call permitted}
    (calls : Call.Safe ops (fun e => ∀ path name, e = .tool path name → permitted.has name) call) (s : Stmt) :
    ∀ place store, s.forbidden permitted = [] → (s.run size call place store).Safe ops
      (fun e => ∀ path name, e = .tool path name → permitted.has name) fun _ => True := by
  induction s with (intro place store ok; simp only [forbidden, List.append_eq_nil_iff, List.map_eq_nil_iff] at ok)
  | step => exact step_safe calls (by simp) (by grind [Tools.beyond_sound]) (by simp) trivial (by simp)
  | require => exact require_safe trivial trivial
  | exit => trivial
  | on _ _ _ ihA ihB =>
    exact (ihA _ _ ok.1).bind fun _ _ => by split <;> first | exact after_safe (ihB _ _ ok.2) | trivial
  | branch _ _ _ _ _ ihA ihB => exact reading_safe (by simp) trivial (deciding_safe trivial (by grind))
  | «repeat» _ limit _ ih =>
    refine counting_safe fun n positive => ?_
    clear positive
    generalize 1 = number, (⟨0, 0⟩ : Footprint) = touched
    induction n generalizing number touched store with
    | zero => trivial
    | succ n more => exact (ih _ _ ok).bind fun _ _ => by split <;> first | exact more _ _ _ | trivial
  | both _ _ _ ihA ihB =>
    exact (ihA _ _ ok.1).bind fun _ _ => (ihB _ _ ok.2).bind fun _ _ => .noteIf (by grind [raceOn]) trivial
  | iteration _ _ _ ih => exact (ih _ _ ok).bind fun _ _ => .noteIf (by grind [raceOn]) trivial
  | marked _ _ ih => exact marked_safe (ih _ _ ok)

theorem Program.callsOnly {p : Program} {permitted} (h : p.passes (Stmt.forbidden permitted)) : p.CallsOnly permitted :=
  always fun m hm _ _ _ _ calls => m.body.forbidden_sound calls _ _ (passes_iff.mp h m hm)

end Spexc
