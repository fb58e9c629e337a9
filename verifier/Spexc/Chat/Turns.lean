import Spexc.Chat.Semantics

/-!
# Each turn ends or waits

The checker looks at each node once. Its soundness is an induction on whether the message is fresh, then on the level,
then on the tries that are left, and last on the rank.
-/

namespace Spexc.Chat

/-- A successor's level is no higher, and its outcomes are all in `own`. -/
def Hints.covers (own next : Hints) : Bool :=
  next.level ≤ own.level && next.outcomes.all own.outcomes.contains

def Hints.precedes (own next : Hints) : Bool := own.covers next && next.rank < own.rank

def Chatbot.accepts (bot : Chatbot) (a : Nat) (n : Node) : Bool :=
  let holds (i : Nat) (test : Hints → Bool) := (bot.node a i).any (test ·.hints)
  let falls (i : Nat) := holds i n.hints.precedes
  let calls (callee : Option Node) (s e : Nat) := callee.any fun c =>
    c.hints.level < n.hints.level
      && holds s (!c.hints.outcomes.contains true || n.hints.precedes ·)
      && holds e (!c.hints.outcomes.contains false || n.hints.precedes ·)
  match n.action with
  | .step next | .take next => falls next
  | .choice yes no | .talk yes no => falls yes && falls no
  | .tries _ yes no => holds yes n.hints.covers && falls no
  | .user next => (bot.node a next).isSome
  | .subflow start s e => calls (bot.node a start) s e
  | .call b s e => calls (bot.node b 0) s e
  | .finish o => n.hints.outcomes.contains o

def Chatbot.check (bot : Chatbot) : Bool :=
  bot.agents.zipIdx.all fun (agent, a) => agent.nodes.all (bot.accepts a)

variable {bot : Chatbot}

private theorem accepts_of_check (h : bot.check) {a i n} (found : bot.node a i = some n) : bot.accepts a n := by
  obtain ⟨agent, isAgent, isNode⟩ := Option.bind_eq_some_iff.mp found
  have := List.all_eq_true.mp h (agent, a) (List.mem_zipIdx_iff_getElem?.mpr isAgent)
  exact List.all_eq_true.mp this n (List.mem_of_getElem? isNode)

private theorem sum_spend : ∀ {left : List Nat} {c k}, left[c]? = some (k + 1) → (left.set c k).sum < left.sum
  | _ :: _, 0, _, h => by simp_all
  | _ :: rest, c + 1, _, h => by simpa using sum_spend (left := rest) (c := c) (by simpa using h)

private theorem acts_somehow (a left stack fresh) : ∀ action, ∃ t, Acts bot a left stack fresh action t
  | .step _ => ⟨_, .step⟩
  | .choice .. => ⟨_, .yes⟩
  | .user _ => ⟨_, .wait⟩
  | .take _ => ⟨_, .take⟩
  | .subflow .. => ⟨_, .subflow⟩
  | .call .. => ⟨_, .call⟩
  | .finish _ => ⟨_, .finish⟩
  | .talk .. => ⟨_, .reply⟩
  | .tries c .. =>
    match h : left[c]? with
    | some (_ + 1) => ⟨_, .spend h⟩
    | some 0 | none => ⟨_, .spent (by simp [h])⟩

private theorem settles_back {o left f stack fresh}
    (h : Settles bot ⟨.running f.agent (if o then f.success else f.error), f.saved.getD left, stack, fresh⟩) :
    Settles bot ⟨.finished o, left, f :: stack, fresh⟩ :=
  .moves ⟨_, .back⟩ fun _ step => by cases step; exact h

/-- The induction hypothesis for the states in which the message is no longer fresh. -/
private def Later (bot : Chatbot) (fresh : Bool) : Prop :=
  fresh = true → ∀ control left stack, bot.Has ⟨control, left, stack, false⟩ → Settles bot ⟨control, left, stack, false⟩

/-- A node settles if all that follows its possible outcomes does. -/
private theorem settles_running (h : bot.check) {fresh} (later : Later bot fresh) {a i} (n : Node) (left : List Nat)
    {stack} (found : bot.node a i = some n) (frames : ∀ f ∈ stack, bot.HasFrame f)
    (after : ∀ o ∈ n.hints.outcomes, ∀ left' : List Nat, left'.sum ≤ left.sum →
      Settles bot ⟨.finished o, left', stack, fresh⟩) :
    Settles bot ⟨.running a i, left, stack, fresh⟩ := by
  have jump {j} (m : Node) (left' : List Nat) (found : bot.node a j = some m) (covers : n.hints.covers m.hints)
      (less : left'.sum < left.sum ∨ left'.sum ≤ left.sum ∧ m.hints.rank < n.hints.rank) :
      Settles bot ⟨.running a j, left', stack, fresh⟩ := by
    simp [Hints.covers] at covers
    have := covers.1
    exact settles_running h later m left' found frames fun o _ _ _ =>
      after o (by cases o <;> simp_all) _ (by omega)
  have fall {j} (left' : List Nat) (falls : (bot.node a j).any (n.hints.precedes ·.hints))
      (noMore : left'.sum ≤ left.sum) : Settles bot ⟨.running a j, left', stack, fresh⟩ := by
    simp [Option.any_eq_true, Hints.precedes] at falls
    obtain ⟨m, found, covers, lower⟩ := falls
    exact jump m left' found covers (.inr ⟨noMore, lower⟩)
  have enter {b j s e} (saved : Option (List Nat)) (start : List Nat)
      (kept : ∀ left' : List Nat, left'.sum ≤ start.sum → (saved.getD left').sum ≤ left.sum)
      (calls : (bot.node b j).any fun c => c.hints.level < n.hints.level
        && (bot.node a s).any (fun m => !c.hints.outcomes.contains true || n.hints.precedes m.hints)
        && (bot.node a e).any (fun m => !c.hints.outcomes.contains false || n.hints.precedes m.hints)) :
      Settles bot ⟨.running b j, start, ⟨a, s, e, saved⟩ :: stack, fresh⟩ := by
    simp [Option.any_eq_true] at calls
    obtain ⟨c, found, ⟨lower, _, hs, onSuccess⟩, _, he, onError⟩ := calls
    refine settles_running h later c start found ?_ fun o possible left' noMore => settles_back ?_
    · exact List.forall_mem_cons.mpr ⟨by simp [Chatbot.HasFrame, hs, he], frames⟩
    · exact fall _ (by cases o <;> simp_all) (kept left' noMore)
  have stale {j} (isFresh : fresh = true) (there : (bot.node a j).isSome) :
      Settles bot ⟨.running a j, left, stack, false⟩ :=
    later isFresh _ _ _ ⟨fun _ _ same => by cases same; exact there, frames⟩

  have accepted := accepts_of_check h found
  obtain ⟨t, acts⟩ := acts_somehow (bot := bot) a left stack fresh n.action
  refine .moves ⟨t, .act found acts⟩ fun t step => ?_
  cases step with
  | answer => exact stale rfl (by simp [found])
  | act same acts =>
    cases found.symm.trans same
    unfold Chatbot.accepts at accepted
    generalize n.action = action at acts accepted
    cases acts with
    | wait | greet | reply => exact .waits
    | step | take => exact fall _ accepted (Nat.le_refl _)
    | yes | complete => exact fall _ (Bool.and_eq_true_iff.mp accepted).1 (Nat.le_refl _)
    | no | quit | spent => exact fall _ (Bool.and_eq_true_iff.mp accepted).2 (Nat.le_refl _)
    | spend has =>
      obtain ⟨m, found, covers⟩ := (Option.any_eq_true _ _).mp (Bool.and_eq_true_iff.mp accepted).1
      exact jump m _ found covers (.inl (sum_spend has))
    | pass isFresh => exact stale isFresh accepted
    | resume isFresh has => exact later isFresh _ _ _ has
    | subflow => exact enter none _ (fun _ noMore => noMore) accepted
    | call => exact enter (some left) _ (fun _ _ => Nat.le_refl _) accepted
    | finish => exact after _ (by simpa using accepted) _ (Nat.le_refl _)
termination_by (n.hints.level, left.sum, n.hints.rank)
decreasing_by all_goals simp only [Prod.lex_def]; omega

private theorem settles_finished (h : bot.check) {fresh} (later : Later bot fresh) :
    ∀ {stack}, (∀ f ∈ stack, bot.HasFrame f) → ∀ o left, Settles bot ⟨.finished o, left, stack, fresh⟩
  | [], _, _, _ => .ends
  | f :: _, frames, o, _ => by
    obtain ⟨own, rest⟩ := List.forall_mem_cons.mp frames
    have there : (bot.node f.agent (if o then f.success else f.error)).isSome := by cases o <;> simp [own.1, own.2]
    obtain ⟨n, found⟩ := Option.isSome_iff_exists.mp there
    exact settles_back (settles_running h later n _ found rest fun o _ left _ => settles_finished h later rest o left)

private theorem settles (h : bot.check) {fresh} (later : Later bot fresh) {control left stack}
    (has : bot.Has ⟨control, left, stack, fresh⟩) : Settles bot ⟨control, left, stack, fresh⟩ :=
  match control with
  | .waiting => .waits
  | .finished o => settles_finished h later has.2 o left
  | .running a i =>
    have ⟨n, found⟩ := Option.isSome_iff_exists.mp (has.1 a i rfl)
    settles_running h later n left found has.2 fun o _ left _ => settles_finished h later has.2 o left

theorem Chatbot.endsOrWaits (h : bot.check) : bot.EndsOrWaits :=
  fun _ => settles h fun _ _ _ _ => settles h (fresh := false) fun no => nomatch no

/-- `decide +kernel`, without the elaborator's slow attempt to explain a failure. -/
macro "check_turns" : tactic =>
  `(tactic| first | decide +kernel | fail "a turn of this chatbot may spin; `spexc verify` says where")

/-- The claim is not vacuous: a jump to itself does not satisfy it. -/
example : ¬ (Chatbot.mk [⟨[], [⟨.step 0, ⟨0, 0, []⟩⟩]⟩]).EndsOrWaits := fun claim => by
  have settled := claim ⟨.running 0 0, [], [], false⟩ ⟨fun _ _ same => by cases same; rfl, nofun⟩
  generalize same : State.mk (.running 0 0) [] [] false = s at settled
  induction settled with
  | waits | ends => cases same
  | moves _ _ again => subst same; exact again _ (.act rfl .step) rfl

end Spexc.Chat
