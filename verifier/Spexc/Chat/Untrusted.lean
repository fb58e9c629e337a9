import Spexc.Check.Untrusted

/-!
# No function that acts or sends follows from untrusted text without a guard

A chatbot's agents take turns in any order, and its labels last as long as the conversation. So the claim is about
every sequence of its moves, whether or not its flows can make them in that order.
-/

namespace Spexc.Chat

structure Flows where
  /-- Each adds to the label of an arg, a result, the transcript or the workspace. -/
  moves : List Equation
  sinks : List Sink

def move (labels : Labels) (e : Equation) : Labels := labels.lor ((labels.of e.sources).shiftLeft (Nat.mul 2 e.cell))

def Flows.GuardsUntrusted (flows : Flows) : Prop :=
  ∀ made : List Equation, made ⊆ flows.moves → ∀ sink ∈ flows.sinks, sink.isUnguarded (made.foldl move 0) = false

/-! ## The checker -/

def Flows.anyMove (flows : Flows) (labels : Labels) : Outcome := .ofAny (⟨[], move labels ·⟩) ⟨[], labels⟩ flows.moves

/-- The labels that any sequence of moves may leave. -/
def Flows.solution (flows : Flows) : Outcome := settle flows.anyMove (·.labels) (.refusal 0) maxPasses 0

/-- The indexes of the sinks that have a flow. -/
def Flows.leaks (flows : Flows) : List Nat :=
  flows.sinks.zipIdx.filterMap fun (sink, index) => if sink.isUnguarded flows.solution.labels then some index else none

def Flows.passes (flows : Flows) : Bool :=
  flows.solution.leaks.isEmpty && flows.sinks.all (!·.isUnguarded flows.solution.labels)

macro "check_flows" : tactic =>
  `(tactic| first | decide +kernel | fail "untrusted text may reach a call with no guard; `spexc verify` says where")

/-! ## Soundness -/

theorem Flows.guardsUntrusted {flows : Flows} (h : flows.passes) : flows.GuardsUntrusted := by
  simp only [passes, solution, Bool.and_eq_true, List.isEmpty_iff, List.all_eq_true, Bool.not_eq_true'] at h
  obtain ⟨head, -, closed, settled⟩ := settle_sound (good := (Outcome.leaks · = [])) (by simp [Outcome.refusal]) h.1
  rw [settled] at h
  obtain ⟨starts, moves⟩ := Outcome.ofAny_includes (⟨[], move head ·⟩) ⟨[], head⟩ flows.moves
  have stays (made : List Equation) : ∀ s, made ⊆ flows.moves → s ⊑ head → made.foldl move s ⊑ head := by
    induction made with intro s listed within
    | nil => exact within
    | cons e _ ih =>
      have ⟨first, others⟩ := List.cons_subset.mp listed
      have read := within.left.of (rest := 0) (sources := e.sources) (by simp)
      exact ih _ others (((within.lor (read.shiftLeft _)).trans (moves e first).2).trans closed)
  refine fun made listed sink isSink => Bool.eq_false_iff.mpr fun unguarded => ?_
  have within := (stays made 0 listed (by simp [Labels.Within])).trans starts.2
  exact Bool.eq_false_iff.mp (h.2 sink isSink) (within.left.isUnguarded (rest := 0) unguarded (by simp))

/-- The claim is not vacuous: a model that has read untrusted text, and can act, does not satisfy it. -/
example : ¬ (Flows.mk [⟨0, [.untrusted]⟩] [⟨.acts, [.cell 0], [], []⟩]).GuardsUntrusted := fun claim =>
  absurd (claim _ (List.Subset.refl _) _ (.head _)) (by decide)

end Spexc.Chat
