import Spexc.Check.Contracts

/-!
# 2. Every run ends within a number of model calls

That it ends is in the type of `Program.call`: a `Tree` has no infinite branch. This file counts the requests and the
calls of paid tools on a branch. Each module claims a budget, which the checker verifies from the budgets of its callees.
A loop counts as the bound that is claimed for it, and `boundsHold` proves that no run goes past that.
-/

namespace Spexc
open Tree Polynomial

def dearest (budget : Nat → Polynomial) : List Nat → Polynomial
  | [] => []
  | m :: rest => larger (budget m) (dearest budget rest)

/-- The most that one call of one of these tools costs. -/
def Tools.price : Tools → Nat
  | .any => 0
  | .only names => (names.any isPaid).toNat

def Dialogue.dearestUse (budget : Nat → Polynomial) (d : Dialogue) : Polynomial :=
  larger (dearest budget d.modules) (constant d.tools.price)

def Action.cost (budget : Nat → Polynomial) : Action → Polynomial
  | .model _ d =>
    plus (constant (d.turns + d.answers)) (scale (d.turns * d.callsPerTurn) [] (d.dearestUse budget))
  | .tool _ name => constant (isPaid name).toNat
  | .call _ modules => dearest budget modules
  | _ => []

structure Cost where
  /-- The most calls on any run through a statement. -/
  most : Polynomial
  /-- The most calls on a run that continues to the next statement, if any does. -/
  onward : Option Polynomial

def Cost.flat (calls : Polynomial) : Cost := ⟨calls, some calls⟩

def Cost.seq (a b : Cost) : Cost :=
  match a.onward with
  | none => a
  | some spent => ⟨larger a.most (plus spent b.most), b.onward.map (plus spent)⟩

def Cost.either (a b : Cost) : Cost :=
  ⟨larger a.most b.most, match a.onward, b.onward with
    | some p, some q => some (larger p q)
    | none, p | p, none => p⟩

def Stmt.cost (budget : Nat → Polynomial) : Stmt → Cost
  | .step _ _ action .. => .flat (action.cost budget)
  | .require .. => .flat []
  | .exit ending => ⟨[], if ending = .done then some [] else none⟩
  | .on ending a b =>
    if ending = .done then (a.cost budget).seq (b.cost budget) else .flat (plus (a.cost budget).most (b.cost budget).most)
  | .branch _ _ _ a b => (a.cost budget).either (b.cost budget)
  | .repeat _ limit body => .flat (times (limit.claim.getD []) (body.cost budget).most)
  | .both _ a b => .flat (plus (a.cost budget).most (b.cost budget).most)
  | .iteration _ _ body | .marked _ body => body.cost budget

/-- A loop for which no bound is claimed must make no calls. -/
def Stmt.isCounted (budget : Nat → Polynomial) : Stmt → Bool
  | .step .. | .require .. | .exit _ => true
  | .on _ a b | .branch _ _ _ a b | .both _ a b => a.isCounted budget && b.isCounted budget
  | .repeat _ limit body => (limit.claim.isSome || le (body.cost budget).most []) && body.isCounted budget
  | .iteration _ _ body | .marked _ body => body.isCounted budget

def Program.budget (p : Program) (m : Nat) : Polynomial := (p.modules[m]?.map (·.budget)).getD []

def Program.affords (p : Program) (bound : Polynomial) : Bool :=
  le (p.budget p.entry) bound &&
    p.modules.all fun m => m.body.isCounted p.budget && le (m.body.cost p.budget).most m.budget

/-! ## Soundness -/

variable {α β : Type}

/-- On every branch with no overrun, the number of requests and the result meet `post`. -/
def Tree.Spends (post : Nat → α → Prop) : Tree α → Prop
  | .leaf a => post 0 a
  | .note e rest => (∀ site, e ≠ .overrun site) → rest.Spends fun n => post (modelCalls [e] + n)
  | .ask _ rest => ∀ answer, (rest answer).Spends post

abbrev Tree.AtMost (t : Tree α) (limit : Nat) : Prop := t.Spends fun n _ => n ≤ limit

theorem Tree.Spends.path {ops} {t : Tree α} {post events a} (h : t.Spends post) (path : t.Path ops events a)
    (within : ∀ e ∈ events, ∀ site, e ≠ .overrun site) : post (modelCalls events) a := by
  induction path generalizing post with
  | leaf => exact h
  | note _ ih => simpa [modelCalls, List.countP_cons, Nat.add_comm] using ih (h (within _ (by simp))) (by grind)
  | ask answer _ _ ih => exact ih (h answer) within

theorem Tree.Spends.mono {t : Tree α} {p q : Nat → α → Prop} (h : t.Spends p) (hq : ∀ n a, p n a → q n a) : t.Spends q := by
  induction t generalizing p q with
  | leaf => exact hq _ _ h
  | note _ _ ih => exact fun ok => ih (h ok) fun _ _ => hq _ _
  | ask _ _ ih => exact fun answer => ih answer (h answer) hq

theorem Tree.Spends.bind {t : Tree α} {f : α → Tree β} {p} {q : Nat → β → Prop} (h : t.Spends p)
    (hf : ∀ n a, p n a → (f a).Spends fun m => q (n + m)) : (t.bind f).Spends q := by
  induction t generalizing p q with
  | leaf => simpa [Tree.bind] using hf _ _ h
  | note _ _ ih => exact fun ok => ih (h ok) fun n a h => by simpa [Nat.add_assoc] using hf _ a h
  | ask _ _ ih => exact fun answer => ih answer (h answer) hf

theorem Tree.Spends.noteIf {t : Tree α} {event : Option Event} {p} (free : ∀ e, event = some e → e.asksModel = false)
    (h : t.Spends p) : (t.noteIf event).Spends p := by
  cases event <;> simp_all [Tree.noteIf, Spends, modelCalls]

theorem upTo_spends {body : Tree Ending} {c} (h : body.AtMost c) (n : Nat) : (upTo n body).AtMost (n * c) := by
  induction n with
  | zero => simp [upTo, Spends]
  | succ n ih =>
    refine h.bind fun _ ending _ => ?_
    split
    · exact ih.mono (by grind)
    all_goals grind [Spends]

theorem Tools.price_sound {tools : Tools} {path name} (h : tools.offers name) :
    modelCalls [.tool path name] ≤ tools.price := by
  cases paid : isPaid name
  · simp [modelCalls, Event.asksModel, paid]
  · cases tools with
    | any => simp_all [offers]
    | only names =>
      have : names.any isPaid := List.any_eq_true.mpr ⟨name, by simpa [offers] using h, paid⟩
      simp [modelCalls, Event.asksModel, paid, price, this]

variable {size : Size → Nat} {budget : Nat → Polynomial} {call : Call}

theorem callOneOf_spends (calls : ∀ m path, (call m path).AtMost ((budget m).eval size)) (modules path choice) :
    (callOneOf call modules path choice).AtMost ((dearest budget modules).eval size) := by
  have (m) (h : m ∈ modules) : (budget m).eval size ≤ (dearest budget modules).eval size := by
    induction modules with
    | nil => contradiction
    | cons n rest => have := le_larger size (budget n) (dearest budget rest); grind [dearest]
  unfold callOneOf
  repeat' split
  · exact (calls _ _).bind (by grind [Spends])
  all_goals exact Nat.zero_le _

theorem Action.cost_sound (calls : ∀ m path, (call m path).AtMost ((budget m).eval size)) (action : Action)
    (place site store) : (action.perform call place site store).AtMost ((action.cost budget).eval size) := by
  have andThen {work rest a b} (h : work.AtMost a) (hr : rest.AtMost b) : (andThen work rest).AtMost (a + b) :=
    h.bind fun _ _ _ => by split; exact hr.mono (by grind); grind [Spends]
  have request {path reply c} (h : reply.AtMost c) : (request path reply).AtMost (1 + c) := by
    rintro (_ | _)
    · exact Nat.zero_le _
    · exact fun _ => h.mono (by simp [modelCalls, Event.asksModel])
  have free (q) : (ask q leaf).AtMost 0 := fun _ => Nat.le_refl 0
  have effect {id work c} (h : ∀ path, (work path).AtMost c) : (effect place site id work).AtMost c := by
    rintro (_ | _)
    · exact Nat.zero_le _
    · exact andThen (h _) (free _)
  cases action with simp only [perform]
  | person => apply effect; simp [Spends]
  | tool _ name => apply effect; cases h : isPaid name <;> simp [Spends, modelCalls, Event.asksModel, cost, eval_constant, h]
  | model id d =>
    have use (path) : (use call d path).AtMost ((d.dearestUse budget).eval size) := fun _ => by
      have most := le_larger size (dearest budget d.modules) (constant d.tools.price)
      dsimp only; split
      · exact Nat.zero_le _
      · split
        · exact fun _ => Nat.le_trans (Tools.price_sound ‹_›) (by simpa [eval_constant, Dialogue.dearestUse] using most.2)
        · exact Nat.zero_le _
      · exact (callOneOf_spends calls ..).mono fun _ _ h => Nat.le_trans h most.1
    refine effect fun path => ?_
    refine (upTo_spends (request (upTo_spends (use path) _)) _).bind fun _ _ _ => ?_
    simp only [cost, eval_plus, eval_constant, eval_scale, product]
    split
    · exact (upTo_spends (request (reply := leaf .done) (Nat.le_refl 0)) _).mono (by grind)
    · grind [Spends]
  | call id modules => exact andThen (b := 0) (fun _ => callOneOf_spends calls ..) (free _)
  | _ => exact free _

def Cost.Bounds (size : Size → Nat) (cost : Cost) (n : Nat) (ending : Ending) : Prop :=
  n ≤ cost.most.eval size ∧ (ending = .done → ∃ p, cost.onward = some p ∧ n ≤ p.eval size)

@[simp] theorem Cost.flat_bounds {p n ending} : (Cost.flat p).Bounds size n ending ↔ n ≤ p.eval size := by
  simp +contextual [Bounds, flat]

theorem Cost.Bounds.either {a b : Cost} {n ending} (h : a.Bounds size n ending ∨ b.Bounds size n ending) :
    (a.either b).Bounds size n ending := by
  have := le_larger size
  obtain ⟨_, _ | _⟩ := a <;> obtain ⟨_, _ | _⟩ := b <;> simp_all [Bounds, Cost.either] <;> grind

theorem Cost.Bounds.left {a b : Cost} {n ending} (h : a.Bounds size n ending) (_ : ending ≠ .done) :
    (a.seq b).Bounds size n ending := by
  have := le_larger size
  grind [Bounds, seq]

theorem Cost.Bounds.seq {a b : Cost} {n m ending} (ha : a.Bounds size n .done) (hb : b.Bounds size m ending) :
    (a.seq b).Bounds size (n + m) ending := by
  obtain ⟨p, onward, _⟩ := ha.2 rfl
  have := le_larger size a.most (plus p b.most)
  obtain ⟨_, _ | _⟩ := b <;> simp_all [Bounds, Cost.seq] <;> grind

theorem Stmt.cost_sound (calls : ∀ m path, (call m path).AtMost ((budget m).eval size)) (s : Stmt) :
    ∀ place store, s.isCounted budget →
      (s.run size call place store).Spends fun n r => (s.cost budget).Bounds size n r.ending := by
  have after {earlier work} {p : Nat → Ending → Prop} (h : work.Spends (p · ·.ending)) :
      (after earlier work).Spends (p · ·.ending) := h.bind fun _ _ h => by exact h
  have reading {site reads store work} {c : Cost} (h : work.Spends (c.Bounds size · ·.ending)) :
      (reading site reads store work).Spends (c.Bounds size · ·.ending) :=
    .noteIf (by simp [Event.asksModel]) (after (by split; exact h; simp [Spends, Cost.Bounds]))
  induction s with (intro place store ok; simp only [isCounted, Bool.and_eq_true] at ok; simp only [cost])
  | step site reads action =>
    refine reading ((action.cost_sound calls ..).bind ?_)
    rintro n (_ | v) h
    · simpa [Spends]
    · rintro (_ | _) <;> simpa [Spends]
  | require _ duty =>
    rintro (_ | v)
    · simp [Spends]
    · dsimp only; split <;> cases duty <;> simp [Spends, modelCalls, Event.asksModel, Duty.fault]
  | exit => simp +contextual [run, Spends, Cost.Bounds]
  | on ending a b ihA ihB =>
    refine (ihA _ _ ok.1).bind fun n r h => ?_
    by_cases isSeq : ending = .done <;> simp only [isSeq, if_true, if_false, Cost.flat_bounds, eval_plus] <;> split
    · exact after (p := fun m => Cost.Bounds size _ (n + m)) ((ihB _ _ ok.2).mono fun _ _ => Cost.Bounds.seq (‹r.ending = _› ▸ h))
    · exact h.left (by grind)
    · exact after (p := fun m _ => n + m ≤ _) ((ihB _ _ ok.2).mono fun _ _ hb => Nat.add_le_add h.1 hb.1)
    · exact Nat.add_le_add h.1 (Nat.zero_le _)
  | branch site reads condition a b ihA ihB =>
    apply reading
    rintro (_ | v)
    · simp [Spends, Cost.Bounds]
    · dsimp only; split
      · exact (ihA _ _ ok.1).mono fun _ _ h => .either (.inl h)
      · exact (ihB _ _ ok.2).mono fun _ _ h => .either (.inr h)
  | «repeat» id limit body ih =>
    have loop (left) : ∀ number touched store,
        (iterations (fun number => body.run size call (place.iteration number id)) left number touched store).AtMost
          (left * (body.cost budget).most.eval size) := by
      induction left with intro number touched store
      | zero => exact Nat.zero_le _
      | succ left more =>
        refine (ih _ _ ok.2).bind fun n r ⟨h, _⟩ => ?_
        split
        · exact (more _ _ _).mono (by grind)
        · grind [Spends]
    intro answer
    simp only [Cost.flat_bounds, eval_times]
    split
    · exact fun within => (within _ rfl).elim
    next within =>
      refine (loop ..).mono fun n _ h => Nat.le_trans h ?_
      cases claimed : limit.claim with
      | none =>
        have : (body.cost budget).most.eval size = 0 := Nat.le_zero.mp (le_sound size (q := []) (by simpa [claimed] using ok.1))
        simp [this]
      | some claim => exact Nat.mul_le_mul_right _ (by simpa [claimed] using within)
  | both site a b ihA ihB =>
    exact (ihA _ _ ok.1).bind fun _ _ hl => (ihB _ _ ok.2).bind fun _ _ hr =>
      .noteIf (by grind [raceOn, Event.asksModel]) (by simpa [Spends] using Nat.add_le_add hl.1 hr.1)
  | iteration site own body ih => exact (ih _ _ ok).bind fun _ _ h => .noteIf (by grind [raceOn, Event.asksModel]) h
  | marked _ _ ih =>
    simp only [run, Spends]
    exact fun _ => (ih _ _ ok).bind fun _ _ h => by simpa [Spends, modelCalls, Event.asksModel] using h

theorem Program.endsWithin {p : Program} {bound} (bounds : p.BoundsHold) (h : p.affords bound) : p.EndsWithin bound := by
  simp only [affords, Bool.and_eq_true, List.all_eq_true] at h
  have spends (size depth) : ∀ m path, (p.call size depth m path).AtMost ((p.budget m).eval size) := by
    induction depth with intro m path
    | zero => exact Nat.zero_le _
    | succ depth ih =>
      unfold Program.call; split
      next module found =>
        have ⟨counted, within⟩ := h.2 module (List.mem_of_getElem? found)
        refine (module.body.cost_sound ih _ _ counted).bind fun n _ spent => Nat.le_trans spent.1 ?_
        simpa [Program.budget, found] using le_sound size within
      · exact Nat.zero_le _
  intro world _ ⟨_, path⟩
  have := Tree.Spends.path (spends world.size world.depth p.entry "") path (bounds world _ ⟨_, path⟩)
  exact Nat.le_trans this (le_sound _ h.1)

end Spexc
