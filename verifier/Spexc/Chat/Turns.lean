import Spexc.Chat.Semantics

/-!
# Each turn ends or waits

The checker looks at each node once. Its soundness is an induction on the engine's moves, then on the level,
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

/-- Left to themselves, the flows come to rest. -/
private inductive Settles (bot : Chatbot) : State → Prop where
  | waits {left stack} : Settles bot ⟨.waiting, left, stack⟩
  | ends {o left} : Settles bot ⟨.finished o, left, []⟩
  | moves {s} : (∃ t, Step bot s t) → (∀ t, Step bot s t → Settles bot t) → Settles bot s

private theorem accepts_of_check (h : bot.check) {a i n} (found : bot.node a i = some n) : bot.accepts a n := by
  obtain ⟨agent, isAgent, isNode⟩ := Option.bind_eq_some_iff.mp found
  have := List.all_eq_true.mp h (agent, a) (List.mem_zipIdx_iff_getElem?.mpr isAgent)
  exact List.all_eq_true.mp this n (List.mem_of_getElem? isNode)

private theorem sum_spend : ∀ {left : List Nat} {c k}, left[c]? = some (k + 1) → (left.set c k).sum < left.sum
  | _ :: _, 0, _, h => by simp_all
  | _ :: rest, c + 1, _, h => by simpa using sum_spend (left := rest) (c := c) (by simpa using h)

private theorem acts_somehow (a left stack) : ∀ action, ∃ t, Acts bot a left stack action t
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

private theorem settles_back {o left f stack}
    (h : Settles bot ⟨.running f.agent (if o then f.success else f.error), f.saved.getD left, stack⟩) :
    Settles bot ⟨.finished o, left, f :: stack⟩ :=
  .moves ⟨_, .back⟩ fun _ step => by cases step; exact h

/-- A node settles if all that follows its possible outcomes does. -/
private theorem settles_running (h : bot.check) {a i} (n : Node) (left : List Nat)
    {stack} (found : bot.node a i = some n)
    (after : ∀ o ∈ n.hints.outcomes, ∀ left' : List Nat, left'.sum ≤ left.sum →
      Settles bot ⟨.finished o, left', stack⟩) :
    Settles bot ⟨.running a i, left, stack⟩ := by
  have jump {j} (m : Node) (left' : List Nat) (found : bot.node a j = some m) (covers : n.hints.covers m.hints)
      (less : left'.sum < left.sum ∨ left'.sum ≤ left.sum ∧ m.hints.rank < n.hints.rank) :
      Settles bot ⟨.running a j, left', stack⟩ := by
    simp [Hints.covers] at covers
    have := covers.1
    exact settles_running h m left' found fun o _ _ _ =>
      after o (by cases o <;> simp_all) _ (by omega)
  have fall {j} (left' : List Nat) (falls : (bot.node a j).any (n.hints.precedes ·.hints))
      (noMore : left'.sum ≤ left.sum) : Settles bot ⟨.running a j, left', stack⟩ := by
    simp [Option.any_eq_true, Hints.precedes] at falls
    obtain ⟨m, found, covers, lower⟩ := falls
    exact jump m left' found covers (.inr ⟨noMore, lower⟩)
  have enter {b j s e} (saved : Option (List Nat)) (start : List Nat)
      (kept : ∀ left' : List Nat, left'.sum ≤ start.sum → (saved.getD left').sum ≤ left.sum)
      (calls : (bot.node b j).any fun c => c.hints.level < n.hints.level
        && (bot.node a s).any (fun m => !c.hints.outcomes.contains true || n.hints.precedes m.hints)
        && (bot.node a e).any (fun m => !c.hints.outcomes.contains false || n.hints.precedes m.hints)) :
      Settles bot ⟨.running b j, start, ⟨a, s, e, saved⟩ :: stack⟩ := by
    simp [Option.any_eq_true] at calls
    obtain ⟨c, found, ⟨lower, _, hs, onSuccess⟩, _, he, onError⟩ := calls
    refine settles_running h c start found fun o possible left' noMore => settles_back ?_
    exact fall _ (by cases o <;> simp_all) (kept left' noMore)

  have accepted := accepts_of_check h found
  obtain ⟨t, acts⟩ := acts_somehow (bot := bot) a left stack n.action
  refine .moves ⟨t, .act found acts⟩ fun t step => ?_
  cases step with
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
    | subflow => exact enter none _ (fun _ noMore => noMore) accepted
    | call => exact enter (some left) _ (fun _ _ => Nat.le_refl _) accepted
    | finish => exact after _ (by simpa using accepted) _ (Nat.le_refl _)
termination_by (n.hints.level, left.sum, n.hints.rank)
decreasing_by all_goals simp only [Prod.lex_def]; omega

private theorem settles_finished (h : bot.check) :
    ∀ {stack}, (∀ f ∈ stack, bot.HasFrame f) → ∀ o left, Settles bot ⟨.finished o, left, stack⟩
  | [], _, _, _ => .ends
  | f :: _, frames, o, _ => by
    obtain ⟨own, rest⟩ := List.forall_mem_cons.mp frames
    have there : (bot.node f.agent (if o then f.success else f.error)).isSome := by cases o <;> simp [own.1, own.2]
    obtain ⟨n, found⟩ := Option.isSome_iff_exists.mp there
    exact settles_back (settles_running h n _ found fun o _ left _ => settles_finished h rest o left)

private theorem settles (h : bot.check) {control left stack}
    (has : bot.Has ⟨control, left, stack⟩) : Settles bot ⟨control, left, stack⟩ :=
  match control with
  | .waiting => .waits
  | .finished o => settles_finished h has.2 o left
  | .running a i =>
    have ⟨n, found⟩ := Option.isSome_iff_exists.mp (has.1 a i rfl)
    settles_running h n left found fun o _ left _ => settles_finished h has.2 o left

private theorem ends_of_settles {moves s} (later : ∀ fewer t, moves = fewer + 1 → bot.Has t → Ends bot (fewer, t))
    (settled : Settles bot s) : Ends bot (moves, s) := by
  have onward {s} (flows : ∀ t, Step bot s t → Ends bot (moves, t)) (next) (step : TurnStep bot (moves, s) next) :
      Ends bot next := by
    cases step with
    | flow step => exact flows _ step
    | engine has => exact later _ _ rfl has
  induction settled with
  | waits => exact ⟨.inl (.inl rfl), onward nofun⟩
  | ends => exact ⟨.inl (.inr ⟨⟨_, rfl⟩, rfl⟩), onward nofun⟩
  | moves can _ again => exact ⟨.inr can, onward again⟩

theorem Chatbot.endsOrWaits (h : bot.check) : bot.EndsOrWaits := fun moves => by
  induction moves with intro _ has
  | zero => exact ends_of_settles nofun (settles h has)
  | succ _ earlier => exact ends_of_settles (fun _ _ same => by cases same; exact earlier _) (settles h has)

/-- `decide +kernel`, without the elaborator's slow attempt to explain a failure. -/
macro "check_turns" : tactic =>
  `(tactic| first | decide +kernel | fail "a turn of this chatbot may spin; `spexc verify` says where")

/-- The claim is not vacuous: a jump to itself does not satisfy it. -/
example : ¬ (Chatbot.mk [⟨[], [⟨.step 0, ⟨0, 0, []⟩⟩]⟩]).EndsOrWaits := fun claim => by
  have ends := claim 0 ⟨.running 0 0, [], []⟩ ⟨fun _ _ same => by cases same; rfl, nofun⟩
  generalize same : (0, State.mk (.running 0 0) [] []) = now at ends
  induction ends with
  | intro _ _ again => subst same; exact again _ (.flow (.act rfl .step)) rfl

end Spexc.Chat
