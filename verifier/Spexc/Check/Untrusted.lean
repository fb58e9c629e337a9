import Spexc.Check.Basic
import Spexc.Labels

/-!
# 6. No call that acts or sends follows from untrusted text without a guard

The checker carries forward the labels that any run may have, and tests each call against those. It solves the
equations itself: loops, concurrent work and recursion take passes until nothing is added.
-/

namespace Spexc
open Tree

/-- Why the checker refuses a program. With no `flow`, the marks do not describe the step. -/
structure Leak where
  module : Nat := 0
  site : Site := default
  flow : Option Flow := none
  tools : List String := []

/-- `f n`. The kernel is lazy. This makes it evaluate `n` first, so that it can reuse an earlier `f n`. -/
def Labels.force {α : Type} (n : Labels) (f : Labels → α) : α :=
  match Nat.add n 1 with
  | 0 => f 0
  | n + 1 => f n

def Labels.isWithin (a b : Labels) : Bool := (a.lor b).beq b

/-- Makes passes, each from more labels, until the labels that one gives to the `next` are not new. -/
def settle {α : Type} (pass : Labels → α) (next : α → Labels) (stuck : α) : (fuel : Nat) → Labels → α
  | 0, _ => stuck
  | fuel + 1, labels => labels.force fun labels =>
    bif (next (pass labels)).isWithin labels then pass labels else settle pass next stuck fuel (labels.lor (next (pass labels)))

/-- Each pass adds a label, so no program comes near this. -/
def maxPasses : Nat := 1000000

/-! ## Actions -/

structure Outcome where
  leaks : List Leak
  labels : Labels

def Outcome.join (a b : Outcome) : Outcome := ⟨a.leaks ++ b.leaks, a.labels.lor b.labels⟩

def Outcome.ofAny {α : Type} (f : α → Outcome) (start : Outcome) : List α → Outcome
  | [] => start
  | a :: rest => (f a).join (ofAny f start rest)

/-- What the checker knows of the module that it is in. -/
structure Checker where
  labelling : Labelling
  module : Nat
  /-- The outcome of a call of the module with this index. -/
  callee : Nat → Calls → Labels → Outcome

def Use.sources (use : Use) : List Source :=
  use.sinks.flatMap (fun sink => sink.choice ++ sink.data ++ sink.guards.flatten) ++ use.after.flatMap (·.sources)

def Source.mask : Source → Nat
  | .cell c | .verdict c => Nat.shiftLeft 3 (Nat.mul 2 c)
  | _ => 0

/-- The bits that a call of a tool depends on. -/
def Calls.mask (calls : Calls) : Nat := (calls.uses.flatMap (·.sources)).foldr (·.mask.lor ·) 0

def Labelling.use (l : Labelling) (labels : Labels) (use : Use) : Outcome :=
  ⟨(use.sinks.filter (·.isUnguarded labels)).map ({ flow := some ·.flow, tools := use.tools }), l.apply use.after labels⟩

def Labelling.uncovered (l : Labelling) (offered : Tools) (calls : Calls) : List Leak :=
  (l.tools.filter fun tool => offered.offers tool.name && !(calls.useOf tool.name).covers tool).map ({ tools := [·.name] })

def Labelling.anyUse (l : Labelling) (offered : Tools) (calls : Calls) (labels : Labels) : Outcome :=
  .ofAny (l.use labels) ⟨l.uncovered offered calls, 0⟩ calls.uses

/--
At most one call, of any tool or module. The tools are given only the labels that they depend on. Those are often the
same from step to step, and the kernel then reuses the outcome.
-/
def Checker.once (c : Checker) (site : Site) (calls : Calls) (offered : Tools) (modules : List Nat) (labels : Labels) : Outcome :=
  let tools := Labels.force (labels.land calls.mask) (c.labelling.anyUse offered calls)
  .ofAny (c.callee · calls labels) ⟨tools.leaks.map ({ · with module := c.module, site }), labels.lor tools.labels⟩ modules

def Checker.action (c : Checker) (site : Site) (calls : Calls) (labels : Labels) : Action → Outcome
  | .model _ d => settle (c.once site calls d.tools d.modules) (·.labels) ⟨[{ module := c.module, site }], 0⟩ maxPasses labels
  | .tool _ name => c.once site calls (.only [name]) [] labels
  | .call _ modules => c.once site calls (.only []) modules labels
  | _ => ⟨[], labels⟩

/-! ## Statements -/

/-- The labels that a run may have at a point. `none` says that no run gets there. -/
abbrev Possible := Option Labels

def Possible.join : Possible → Possible → Possible
  | some a, some b => some (a.lor b)
  | none, p | p, none => p

structure Ends where
  leaks : List Leak
  (done onBreak onContinue onReturn onFail : Possible)

namespace Ends

def «at» (x : Ends) : Ending → Possible
  | .done => x.done | .break => x.onBreak | .continue => x.onContinue | .return => x.onReturn | .fail => x.onFail

def of (leaks : List Leak) (f : Ending → Possible) : Ends := ⟨leaks, f .done, f .break, f .continue, f .return, f .fail⟩

def leaf (leaks : List Leak) (done failed : Possible) : Ends := ⟨leaks, done, none, none, none, failed⟩

def any (x : Ends) : Possible := x.done.join (x.onBreak.join (x.onContinue.join (x.onReturn.join x.onFail)))

def after (start : Possible) (work : Labels → Ends) : Ends :=
  match start with
  | some labels => labels.force work
  | none => leaf [] none none

end Ends

def Checker.refusal (c : Checker) (site : Site := default) : Ends := .leaf [{ module := c.module, site }] none none

/-- `calls` are those of the nearest mark. Concurrent work must be inside a mark that says so, or `isConcurrent`. -/
def Stmt.follow (c : Checker) : Stmt → (calls : Calls) → (isConcurrent : Bool) → Labels → Ends
  | .step site _ action _ _, calls, _, labels =>
    let a := c.action site calls labels action
    .leaf a.leaks a.labels a.labels
  | .require .., _, _, labels => .leaf [] labels labels
  | .exit ending, _, _, labels => .of [] fun e => if e = ending then some labels else none
  | .on ending first second, calls, isConcurrent, labels =>
    let a := first.follow c calls isConcurrent labels
    let b := Ends.after (a.at ending) (second.follow c calls isConcurrent)
    .of (a.leaks ++ b.leaks) fun e => if e = ending then b.at e else (a.at e).join (b.at e)
  | .branch _ _ _ yes no, calls, isConcurrent, labels =>
    let a := yes.follow c calls isConcurrent labels
    let b := no.follow c calls isConcurrent labels
    .of (a.leaks ++ b.leaks) fun e => ((a.at e).join (b.at e)).join (if e = .fail then some labels else none)
  | .repeat _ limit body, calls, isConcurrent, labels =>
    let a := settle (body.follow c calls isConcurrent) (·.done.getD 0) c.refusal maxPasses labels
    .of a.leaks fun e => (a.at e).join (if e = .fail ∨ e = .done ∧ !limit.isPositive then some labels else none)
  | .both site left right, calls, isConcurrent, labels =>
    let a := left.follow c calls isConcurrent labels
    let b := Ends.after a.done (right.follow c calls isConcurrent)
    let anyway := Ends.after a.any (right.follow c calls isConcurrent)
    bif isConcurrent then .leaf (a.leaks ++ b.leaks ++ anyway.leaks) b.done (b.any.join anyway.any) else c.refusal site
  | .iteration site _ body, calls, isConcurrent, labels =>
    bif isConcurrent then body.follow c calls isConcurrent labels else c.refusal site
  | .marked (.step before calls after) body, _, isConcurrent, labels =>
    let a := (c.labelling.apply before labels).force (body.follow c calls isConcurrent)
    { a with done := a.done.map (c.labelling.apply after) }
  | .marked .concurrent body, _, _, labels =>
    settle (body.follow c .none true) (fun a => c.labelling.filesIn (a.any.getD 0)) c.refusal maxPasses labels
  | .marked (.module _) _, _, _, _ => c.refusal

/-! ## Modules -/

/-- The `id` of the module with this index, and what is inside its mark. -/
def Program.marked (p : Program) (m : Nat) : Option (Nat × Stmt) :=
  match p.modules[m]? with
  | some { body := .marked (.module id) body, .. } => some (id, body)
  | _ => none

def Outcome.refusal (module : Nat) : Outcome := ⟨[{ module }], 0⟩

/-- `summary` gives the labels that a module may end with, from those that it starts with. -/
def Program.callee (p : Program) (l : Labelling) (summary : Nat → Labels → Outcome) (m : Nat) (calls : Calls)
    (labels : Labels) : Outcome :=
  match (p.marked m).bind (calls.linkTo ·.1) with
  | some link => let a := (l.start link labels).force (summary m); ⟨a.leaks, l.finish link labels a.labels⟩
  | none => .refusal m

def Program.pass (p : Program) (l : Labelling) (summary : Nat → Labels → Outcome) (m : Nat) (labels : Labels) : Outcome :=
  match p.marked m with
  | some (_, body) => let a := body.follow ⟨l, m, p.callee l summary⟩ .none false labels; ⟨a.leaks, a.any.getD 0⟩
  | none => .refusal m

/-- What a recursive call is assumed to do, while that is checked. -/
structure Assumption where
  module : Nat
  (start finish : Labels)

/-- Every recursion has a call whose module's index is not below its caller's, so only those need an assumption. -/
def Program.summary (p : Program) (l : Labelling) : (fuel : Nat) → List Assumption → (caller m : Nat) → Labels → Outcome
  | 0, _, _, m, _ => .refusal m
  | fuel + 1, assumed, caller, m, start =>
    let pass (assumed) := p.pass l (p.summary l fuel assumed m) m start
    bif m.blt caller then pass assumed else
    match assumed.find? fun a => a.module.beq m && start.isWithin a.start with
    | some a => ⟨[], a.finish⟩
    | none => settle (fun finish => pass (⟨m, start, finish⟩ :: assumed)) (·.labels) (.refusal m) maxPasses 0

def Program.leaks (p : Program) (l : Labelling) : List Leak :=
  (p.callee l (p.summary l maxPasses [] p.modules.length) p.entry .entry 0).leaks

/-! ## Soundness

More labels before an operation give more labels after it. So labels that cover a run's go on covering them. -/

variable {α β : Type} {l : Labelling} {a b a' b' s : Labels} {frames : List Frame}

namespace Labels

@[simp] theorem force_eq (n : Labels) (f : Labels → α) : n.force f = f n := rfl

@[simp] theorem testBit_without (a : Labels) (mask i) : (a.without mask).testBit i = (a.testBit i && !mask.testBit i) := by
  cases isSet : a.testBit i <;> simp [without, isSet]

@[simp] theorem Within.refl (a : Labels) : a ⊑ a := fun _ h => h

theorem Within.trans (h : s ⊑ a) (h' : a ⊑ b) : s ⊑ b := fun i hi => h' i (h i hi)

theorem Within.left (h : s ⊑ a) : s ⊑ a.lor b := by simp_all [Within]

theorem Within.right (h : s ⊑ b) : s ⊑ a.lor b := by simp_all [Within]

theorem Within.lor (h : a ⊑ b) (h' : a' ⊑ b') : a.lor a' ⊑ b.lor b' := fun i => by
  simpa using Or.imp (h i) (h' i)

theorem Within.land (h : a ⊑ b) (mask : Nat) : a.land mask ⊑ b.land mask := by simp_all [Within]

theorem Within.shiftLeft (h : a ⊑ b) (n : Nat) : a.shiftLeft n ⊑ b.shiftLeft n := fun i => by
  simpa using fun le set => ⟨le, h _ set⟩

theorem isWithin_sound (h : a.isWithin b) : a ⊑ b := Nat.eq_of_beq_eq_true h ▸ (Within.refl a).left

/-- `a` is within `b`, apart from the bits of `rest`, which no source reads. -/
theorem Within.of {rest : Nat} (h : a ⊑ b.lor rest) {sources : List Source} (unread : ∀ source ∈ sources, source.mask.land rest = 0) :
    a.of sources ⊑ b.of sources := by
  have cell (c part) (small : part ⊑ 3) (unread : (Nat.shiftLeft 3 (Nat.mul 2 c)).land rest = 0) :
      (a.shiftRight (Nat.mul 2 c)).land part ⊑ (b.shiftRight (Nat.mul 2 c)).land part := fun i => by
    have apart := congrArg (·.testBit (2 * c + i)) unread
    have within := h (2 * c + i)
    simp at apart within ⊢
    exact fun set inPart => ⟨(within set).resolve_right (by simpa using apart (small i inPart)), inPart⟩
  induction sources with
  | nil => exact .refl _
  | cons source _ ih =>
    have ⟨first, others⟩ := List.forall_mem_cons.mp unread
    refine lor ?_ (ih others)
    cases source <;> first | exact .refl _ | exact cell _ _ (isWithin_sound rfl) first

theorem Within.has (h : a ⊑ b) {mask : Nat} (has : (a.land mask).beq mask) : (b.land mask).beq mask := by
  simp only [Nat.beq_eq, Nat.land_eq] at has ⊢
  exact Nat.eq_of_testBit_eq fun i => by
    have := congrArg (·.testBit i) has
    simp at this ⊢; exact fun inMask => h i (this inMask)

theorem Within.assign {rest : Nat} (h : a ⊑ b.lor rest) (h' : a' ⊑ b') (cell) : l.assign a cell a' ⊑ (l.assign b cell b').lor rest := by
  have kept (mask) : a.without mask ⊑ (b.without mask).lor rest := fun i => by
    have := h i; cases isSet : a.testBit i <;> simp_all
  have put := h'.shiftLeft (Nat.mul 2 cell)
  unfold Labelling.assign
  cases cell.blt l.files
  · simpa [Nat.or_assoc] using put.lor (kept _)
  · simpa [Nat.or_assoc] using put.lor h

theorem Within.applyBeside {rest : Nat} (h : a ⊑ b.lor rest) {equations : List Equation}
    (unread : ∀ e ∈ equations, ∀ source ∈ e.sources, source.mask.land rest = 0) : l.apply equations a ⊑ (l.apply equations b).lor rest := by
  induction equations generalizing a b with
  | nil => exact h
  | cons _ _ ih => exact ih (h.assign (h.of (unread _ (.head _))) _) fun _ h => unread _ (.tail _ h)

theorem Within.apply (h : a ⊑ b) (equations) : l.apply equations a ⊑ l.apply equations b := by
  simpa using applyBeside (rest := 0) (l := l) (equations := equations) h.left (by simp)

theorem Within.carry (h : a ⊑ b) (h' : a' ⊑ b') (equations) : l.carry a' equations a ⊑ l.carry b' equations b := by
  induction equations generalizing a b with
  | nil => exact h
  | cons e _ ih => exact ih (by simpa using assign (rest := 0) (l := l) h.left (h'.left.of (rest := 0) (sources := e.sources) (by simp)) e.cell)

theorem Within.isUnguarded {rest : Nat} (h : a ⊑ b.lor rest) {sink : Sink} (unguarded : sink.isUnguarded a)
    (unread : ∀ source ∈ sink.choice ++ sink.data ++ sink.guards.flatten, source.mask.land rest = 0) : sink.isUnguarded b := by
  have untrusted (sources) (unread) : a.isUntrusted sources → b.isUntrusted sources := (h.of unread).has
  have secret (sources) (unread) : a.isPrivate sources → b.isPrivate sources := (h.of unread).has
  simp only [Sink.isUnguarded, Bool.and_eq_true, Bool.or_eq_true, List.all_eq_true] at unguarded ⊢
  exact ⟨⟨untrusted _ (by grind) unguarded.1.1, unguarded.1.2.imp_right (secret _ (by grind))⟩,
    fun guard listed => untrusted _ (fun _ h => unread _ (List.mem_append_right _ (List.mem_flatten_of_mem listed h))) (unguarded.2 guard listed)⟩

end Labels

theorem settle_sound {pass : Labels → α} {next stuck fuel} {good : α → Prop} (refused : ¬ good stuck)
    (ok : good (settle pass next stuck fuel s)) :
    ∃ head, s ⊑ head ∧ next (pass head) ⊑ head ∧ settle pass next stuck fuel s = pass head := by
  induction fuel generalizing s with
  | zero => contradiction
  | succ fuel ih =>
    cases isDone : (next (pass s)).isWithin s <;> simp only [settle, Labels.force_eq, isDone, cond] at ok ⊢
    · obtain ⟨head, more, h⟩ := ih ok
      exact ⟨head, (Labels.Within.refl s).left.trans more, h⟩
    · exact ⟨s, .refl s, Labels.isWithin_sound isDone, rfl⟩

/-! ### The monitor on every branch -/

theorem Labelling.Accepts.mono {p q : List Frame → Labels → Prop} {event} (h : l.Accepts frames s p event)
    (hq : ∀ frames s, p frames s → q frames s) : l.Accepts frames s q event := by
  unfold Accepts at *
  split <;> grind

/-- The monitor accepts every branch, and its state at the leaf meets `post`. -/
def Tree.Accepted (l : Labelling) (post : α → List Frame → Labels → Prop) : Tree α → List Frame → Labels → Prop
  | .leaf result, frames, s => post result frames s
  | .note event rest, frames, s => l.Accepts frames s (rest.Accepted l post) event
  | .ask _ rest, frames, s => ∀ answer, (rest answer).Accepted l post frames s

theorem Tree.Accepted.path {t : Tree α} {ops post events result} (h : t.Accepted l post frames s)
    (path : t.Path ops events result) : l.AcceptsAll events frames s := by
  induction path generalizing frames s with
  | leaf => trivial
  | note _ ih => exact Labelling.Accepts.mono h fun _ _ => ih
  | ask answer _ _ ih => exact ih (h answer)

theorem Tree.Accepted.bind {t : Tree α} {f : α → Tree β} {p q} (h : t.Accepted l p frames s)
    (hf : ∀ result frames s, p result frames s → (f result).Accepted l q frames s) : (t.bind f).Accepted l q frames s := by
  induction t generalizing frames s with
  | leaf => exact hf _ _ _ h
  | note _ _ ih => exact Labelling.Accepts.mono h fun _ _ => ih
  | ask _ _ ih => exact fun answer => ih answer (h answer)

/-- The same for work that ends each mark that it starts. -/
def Tree.Leads (t : Tree α) (l : Labelling) (frames : List Frame) (s : Labels) (post : α → Labels → Prop) : Prop :=
  t.Accepted l (fun result later s => later = frames ∧ post result s) frames s

namespace Tree.Leads

theorem leaf {result : α} {post} (h : post result s) : (leaf result).Leads l frames s post := ⟨rfl, h⟩

theorem bind {t : Tree α} {f : α → Tree β} {p q} (h : t.Leads l frames s p)
    (hf : ∀ result s, p result s → (f result).Leads l frames s q) : (t.bind f).Leads l frames s q :=
  Accepted.bind h fun _ _ _ h => h.1 ▸ hf _ _ h.2

theorem mono {t : Tree α} {p q} (h : t.Leads l frames s p) (hq : ∀ result s, p result s → q result s) :
    t.Leads l frames s q := by
  have same : t.bind .leaf = t := by clear h; induction t <;> simp_all [Tree.bind]
  exact same ▸ h.bind fun _ _ h => leaf (hq _ _ h)

theorem race {t : Tree α} {site contested p} (h : t.Leads l frames s p) : (t.noteIf (raceOn site contested)).Leads l frames s p := by
  unfold raceOn; split <;> exact h

theorem reading {site reads store work} {post : Ending → Labels → Prop} (failure : post .fail s)
    (h : work.Leads l frames s (post ·.ending)) : (reading site reads store work).Leads l frames s (post ·.ending) := by
  have rest : (after (reads.footprint []) (if reads.guarded.all store.has then work else .leaf ⟨.fail, store, ⟨0, 0⟩⟩)).Leads
      l frames s (post ·.ending) := by
    split
    · exact h.bind fun _ _ h => leaf h
    · exact leaf failure
  unfold Spexc.reading
  cases reads.plain.find? _ <;> exact rest

theorem deciding {question store work} {post : Ending → Labels → Prop} (failure : post .fail s)
    (h : ∀ holds, (work holds).Leads l frames s (post ·.ending)) : (deciding question store work).Leads l frames s (post ·.ending)
  | none => leaf failure
  | some _ => h _

theorem counting {size} {limit : Limit} {store work post} (h : ∀ n, (limit.isPositive → 0 < n) → (work n).Leads l frames s post) :
    (counting size limit store work).Leads l frames s post := fun answer => by
  dsimp only; split <;> exact h _ (limit.count_positive answer)

end Tree.Leads

/-! ### Actions -/

def Outcome.Includes (whole part : Outcome) : Prop := (whole.leaks = [] → part.leaks = []) ∧ part.labels ⊑ whole.labels

theorem Outcome.ofAny_includes (f : α → Outcome) (start : Outcome) (items : List α) :
    (ofAny f start items).Includes start ∧ ∀ item ∈ items, (ofAny f start items).Includes (f item) := by
  have right {a b part : Outcome} (h : b.Includes part) : (a.join b).Includes part :=
    ⟨fun ok => h.1 (List.append_eq_nil_iff.mp ok).2, h.2.right⟩
  induction items with
  | nil => exact ⟨⟨id, .refl _⟩, by simp⟩
  | cons _ _ ih =>
    exact ⟨right ih.1, List.forall_mem_cons.mpr
      ⟨⟨fun ok => (List.append_eq_nil_iff.mp ok).1, (Labels.Within.refl _).left⟩, fun _ h => right (ih.2 _ h)⟩⟩

def Checker.Knows (c : Checker) (call : Call) : Prop :=
  ∀ m path frames s a, s ⊑ a → (c.callee m (callsIn frames) a).leaks = [] →
    (call m path).Leads c.labelling frames s fun _ s => s ⊑ a ∨ s ⊑ (c.callee m (callsIn frames) a).labels

variable {c : Checker} {call : Call} {size : Size → Nat}

theorem Calls.mask_sound {calls : Calls} {use source} (listed : use ∈ calls.uses) (read : source ∈ use.sources) :
    source.mask.land (a.without calls.mask) = 0 := by
  have : source.mask ⊑ calls.mask := by
    have listed := List.mem_flatMap_of_mem (f := Use.sources) listed read
    unfold mask; generalize calls.uses.flatMap _ = sources at listed
    induction listed with
    | head => exact (Labels.Within.refl _).left
    | tail _ _ ih => exact ih.right
  exact Nat.eq_of_testBit_eq fun i => by simpa using fun read _ => this i read

theorem Labelling.anyUse_sound {offered o path name} (is : l.anyUse offered (callsIn frames) (a.land (callsIn frames).mask) = o)
    (ok : o.leaks = []) (within : s ⊑ a) (isOffered : offered.offers name) :
    (note (.tool path name) (leaf Ending.done)).Leads l frames s fun _ s => s ⊑ a.lor o.labels := by
  unfold anyUse at is
  obtain ⟨starts, uses⟩ := is ▸ Outcome.ofAny_includes ..
  have parts : s ⊑ (a.land (callsIn frames).mask).lor (a.without (callsIn frames).mask) := fun i => by
    cases isRead : (callsIn frames).mask.testBit i <;> simpa [isRead] using within i
  refine ⟨?_, ?_⟩
  · have := starts.1 ok
    simp only [Labelling.uncovered, List.map_eq_nil_iff, List.filter_eq_nil_iff] at this
    grind
  unfold Calls.useOf
  cases found : List.find? _ (callsIn frames).uses with
  | none => exact ⟨by simp, rfl, within.left⟩
  | some use =>
    have listed := List.mem_of_find?_eq_some found
    have unread (source) := Calls.mask_sound (a := a) (source := source) listed
    have guarded := (uses use listed).1 ok
    simp only [Labelling.use, List.map_eq_nil_iff, List.filter_eq_nil_iff] at guarded
    refine ⟨fun sink h => Bool.eq_false_iff.mpr fun unguarded => guarded sink h (parts.isUnguarded unguarded ?_), rfl, ?_⟩
    · exact fun _ read => unread _ (List.mem_append_left _ (List.mem_flatMap_of_mem h read))
    · refine (parts.applyBeside fun _ h _ read => unread _ (List.mem_append_right _ (List.mem_flatMap_of_mem h read))).trans ?_
      simpa [Nat.or_comm, Labelling.use] using (uses use listed).2.lor (a' := a.without (callsIn frames).mask) (b' := a) fun _ => by
        simp +contextual

theorem Checker.once_sound (knows : c.Knows call) {site offered modules o}
    (is : c.once site (callsIn frames) offered modules a = o) (ok : o.leaks = []) (within : s ⊑ a) :
    s ⊑ o.labels ∧
    (∀ path name, offered.offers name → (note (.tool path name) (leaf Ending.done)).Leads c.labelling frames s fun _ s => s ⊑ o.labels) ∧
    ∀ path choice, (callOneOf call modules path choice).Leads c.labelling frames s fun _ s => s ⊑ o.labels := by
  simp only [once, Labels.force_eq] at is
  obtain ⟨tools, callees⟩ := is ▸ Outcome.ofAny_includes ..
  have stays : a ⊑ o.labels := (Labels.Within.refl a).left.trans tools.2
  refine ⟨within.trans stays, fun path name isOffered => ?_, fun path choice => ?_⟩
  · exact (Labelling.anyUse_sound rfl (List.map_eq_nil_iff.mp (tools.1 ok)) within isOffered).mono fun _ _ h => h.trans tools.2
  · unfold callOneOf
    repeat' split
    next listed =>
      exact (knows _ _ _ _ _ within ((callees _ listed).1 ok)).bind fun _ _ h =>
        .leaf (h.elim (·.trans stays) (·.trans (callees _ listed).2))
    all_goals exact .leaf (within.trans stays)

theorem upTo_leads {body : Tree Ending} (h : ∀ s, s ⊑ a → body.Leads l frames s fun _ s => s ⊑ a) (n : Nat) :
    ∀ s, s ⊑ a → (upTo n body).Leads l frames s fun _ s => s ⊑ a := by
  induction n with intro s within
  | zero => exact .leaf within
  | succ n ih => exact (h s within).bind fun ending _ h => by cases ending <;> first | exact ih _ h | exact .leaf h

theorem Checker.action_sound (knows : c.Knows call) (action : Action) (place site store) (within : s ⊑ a) {o}
    (is : c.action site (callsIn frames) a action = o) (ok : o.leaks = []) :
    s ⊑ o.labels ∧ (action.perform call place site store).Leads c.labelling frames s fun _ s => s ⊑ o.labels := by
  have andThen {work question} (h : work.Leads c.labelling frames s fun _ s => s ⊑ o.labels) :
      (andThen work (ask question leaf)).Leads c.labelling frames s fun _ s => s ⊑ o.labels :=
    h.bind fun _ _ h => by split <;> first | exact .leaf h | exact fun _ => Leads.leaf h
  have effect {id work} (stays : s ⊑ o.labels) (h : ∀ path, (work path).Leads c.labelling frames s fun _ s => s ⊑ o.labels) :
      s ⊑ o.labels ∧ (effect place site id work).Leads c.labelling frames s fun _ s => s ⊑ o.labels :=
    ⟨stays, fun | none => Leads.leaf stays | some _ => andThen (h _)⟩
  cases action with simp only [Checker.action] at is
  | model id d =>
    obtain ⟨head, more, closed, settled⟩ := settle_sound (good := (Outcome.leaks · = [])) (by simp) (is ▸ ok)
    rw [settled] at is; rw [is] at closed
    have once {s} (h : s ⊑ o.labels) := once_sound knows is ok (h.trans closed)
    have request (path) {reply} (h : ∀ s, s ⊑ o.labels → reply.Leads c.labelling frames s fun _ s => s ⊑ o.labels) (s)
        (within : s ⊑ o.labels) : (request path reply).Leads c.labelling frames s fun _ s => s ⊑ o.labels :=
      fun | none => Leads.leaf within | some _ => h s within
    have use (path s) (within : s ⊑ o.labels) : (Spexc.use call d path).Leads c.labelling frames s fun _ s => s ⊑ o.labels := fun _ => by
      dsimp only; split
      · exact Leads.leaf within
      · split
        · exact (once within).2.1 _ _ ‹_›
        · exact Leads.leaf within
      · exact (once within).2.2 ..
    have stays := (once_sound knows is ok (within.trans more)).1
    refine effect stays fun path => (upTo_leads (request _ (upTo_leads (use path) _)) _ _ stays).bind fun _ _ h => ?_
    split
    · exact upTo_leads (request _ fun _ h => .leaf h) _ _ h
    · exact .leaf h
  | tool id name =>
    have once := once_sound knows is ok within
    exact effect once.1 fun _ => once.2.1 _ _ (by simp [Tools.offers])
  | call id modules =>
    have once := once_sound knows is ok within
    exact ⟨once.1, andThen fun _ => once.2.2 ..⟩
  | person => subst is; exact effect within fun _ => .leaf within
  | _ => subst is; exact ⟨within, fun _ => Leads.leaf within⟩

/-! ### Statements -/

def Possible.Covers (p : Possible) (s : Labels) : Prop := ∃ a, p = some a ∧ s ⊑ a

@[simp] theorem Possible.covers_some : Possible.Covers (some a) s ↔ s ⊑ a := by simp [Covers]

theorem Possible.Covers.left {p q : Possible} (h : p.Covers s) : (p.join q).Covers s := by
  obtain ⟨_, rfl, h⟩ := h
  cases q <;> first | exact ⟨_, rfl, h⟩ | exact ⟨_, rfl, h.left⟩

theorem Possible.Covers.right {p q : Possible} (h : q.Covers s) : (p.join q).Covers s := by
  obtain ⟨_, rfl, h⟩ := h
  cases p <;> first | exact ⟨_, rfl, h⟩ | exact ⟨_, rfl, h.right⟩

theorem Possible.Covers.getD {p : Possible} (h : p.Covers s) : s ⊑ p.getD 0 := by
  obtain ⟨_, rfl, h⟩ := h; exact h

theorem Possible.Covers.any {x : Ends} {ending} (h : (x.at ending).Covers s) : x.any.Covers s := by
  cases ending
  · exact h.left
  · exact h.left.right
  · exact h.left.right.right
  · exact h.left.right.right.right
  · exact h.right.right.right.right

@[simp] theorem Ends.at_of (leaks f e) : (Ends.of leaks f).at e = f e := by cases e <;> rfl
@[simp] theorem Ends.leaks_of (leaks f) : (Ends.of leaks f).leaks = leaks := rfl

/-- The checker's result for some work covers each of its runs from these labels. -/
def Ends.Cover (x : Ends) (l : Labelling) (frames : List Frame) (s : Labels) (work : Tree Result) : Prop :=
  x.leaks = [] → work.Leads l frames s fun r s => (x.at r.ending).Covers s

theorem Ends.after_sound {start : Possible} {f work} (covers : start.Covers s) (h : ∀ a, s ⊑ a → (f a).Cover l frames s work) :
    (Ends.after start f).Cover l frames s work := by
  obtain ⟨_, rfl, within⟩ := covers; exact h _ within

theorem Stmt.follow_sound (knows : c.Knows call) (stmt : Stmt) : ∀ {isConcurrent frames place store s} a, s ⊑ a →
    (stmt.follow c (callsIn frames) isConcurrent a).Cover c.labelling frames s (stmt.run size call place store) := by
  induction stmt with intro isConcurrent frames place store s a within ok
  | step site reads action =>
    obtain ⟨stays, performs⟩ := c.action_sound knows action place site store within rfl ok
    refine .reading (post := fun e s => (Ends.at _ e).Covers s) ⟨_, rfl, stays⟩ (performs.bind ?_)
    rintro (_ | _) _ h
    · exact .leaf ⟨_, rfl, h⟩
    · exact .deciding (post := fun e s => (Ends.at _ e).Covers s) ⟨_, rfl, h⟩ fun holds => by
        cases holds <;> exact .leaf ⟨_, rfl, h⟩
  | require _ duty =>
    exact .deciding (post := fun e s => (Ends.at _ e).Covers s) ⟨_, rfl, within⟩ fun holds => by
      cases holds <;> cases duty <;> exact ⟨rfl, _, rfl, within⟩
  | exit => exact .leaf (by simpa [follow])
  | on ending first second ihFirst ihSecond =>
    simp only [follow, Ends.leaks_of, Ends.at_of, List.append_eq_nil_iff] at ok ⊢
    refine (ihFirst a within ok.1).bind fun r _ h => ?_
    split
    next same =>
      refine (Ends.after_sound (same ▸ h) ihSecond ok.2).bind fun _ _ h => .leaf ?_
      split <;> first | exact h | exact h.right
    next other => exact .leaf (by rw [if_neg other]; exact h.left)
  | branch site reads condition yes no ihYes ihNo =>
    have failure : (((Stmt.branch site reads condition yes no).follow c (callsIn frames) isConcurrent a).at .fail).Covers s :=
      .right ⟨_, rfl, within⟩
    refine .reading (post := fun e s => (Ends.at _ e).Covers s) failure
      (.deciding (post := fun e s => (Ends.at _ e).Covers s) failure fun holds => ?_)
    simp only [follow, Ends.leaks_of, Ends.at_of, List.append_eq_nil_iff] at ok ⊢
    split
    · exact (ihYes a within ok.1).mono fun _ _ h => h.left.left
    · exact (ihNo a within ok.2).mono fun _ _ h => h.right.left
  | «repeat» id limit body ih =>
    simp only [follow, Ends.leaks_of, Ends.at_of] at ok ⊢
    obtain ⟨head, more, closed, settled⟩ := settle_sound (good := (Ends.leaks · = [])) (by simp [Checker.refusal, Ends.leaf]) ok
    rw [settled] at ok ⊢
    have loop (n) : ∀ number touched store s, s ⊑ head →
        (iterations (fun number => body.run size call (place.iteration number id)) n number touched store).Leads c.labelling frames s
          fun r later => n = 0 ∧ r.ending = .done ∧ later = s ∨ ((body.follow c (callsIn frames) isConcurrent head).at r.ending).Covers later := by
      induction n with intro number touched store s within
      | zero => exact .leaf (.inl ⟨rfl, rfl, rfl⟩)
      | succ n again =>
        refine (ih head within ok).bind fun r _ h => ?_
        split
        next isDone =>
          rw [isDone] at h
          exact (again _ _ _ _ (h.getD.trans closed)).mono (by grind)
        · exact .leaf (.inr h)
    refine .counting fun n positive => ?_
    refine (loop n _ _ _ _ (within.trans more)).mono fun r _ h => h.elim (fun h => .right ?_) (·.left)
    rw [if_pos (by grind), h.2.2]; exact ⟨_, rfl, within⟩
  | both site left right ihLeft ihRight =>
    cases isConcurrent
    · contradiction
    simp only [follow, cond, Ends.leaf, List.append_eq_nil_iff] at ok ⊢
    refine (ihLeft a within ok.1.1).bind fun first _ h => ?_
    by_cases isDone : first.ending = .done
    · rw [isDone] at h
      refine (Ends.after_sound h ihRight ok.1.2).bind fun second _ h => .race (.leaf ?_)
      split
      next both => rw [both.2] at h; exact h
      · exact h.any.left
    · refine (Ends.after_sound h.any ihRight ok.2).bind fun _ _ h => .race (.leaf ?_)
      rw [if_neg (by simp [isDone])]; exact h.any.right
  | iteration site own body ih =>
    cases isConcurrent
    · contradiction
    exact (ih a within ok).bind fun _ _ h => .race (.leaf h)
  | marked mark body ih =>
    cases mark with
    | module => contradiction
    | step before calls after =>
      refine Accepted.bind (ih (frames := .step calls after :: frames) _ (within.apply before) ok) ?_
      rintro ⟨ending, _⟩ _ _ ⟨rfl, h⟩
      cases ending <;> try exact ⟨rfl, h⟩
      obtain ⟨_, is, h⟩ := h
      exact ⟨rfl, _, congrArg (Option.map _) is, h.apply after⟩
    | concurrent =>
      simp only [follow] at ok ⊢
      obtain ⟨head, more, closed, settled⟩ := settle_sound (good := (Ends.leaks · = [])) (by simp [Checker.refusal, Ends.leaf]) ok
      rw [settled] at ok ⊢
      refine ⟨head, within.trans more, Accepted.bind (ih (frames := .concurrent head :: frames) head (.refl _) ok) ?_⟩
      rintro _ _ _ ⟨rfl, h⟩
      exact ⟨(h.any.getD.land _).trans closed, rfl, h⟩

/-! ### Modules -/

variable {p : Program} {summary : Nat → Labels → Outcome} {depth : Nat}

/-- With this depth left for its calls, a module that starts within `start` is accepted, and ends within `finish`. -/
def Assumption.Holds (x : Assumption) (p : Program) (l : Labelling) (size : Size → Nat) (depth : Nat) : Prop :=
  ∀ id body, p.marked x.module = some (id, body) → ∀ link caller frames place s, s ⊑ x.start →
    (body.run size (p.call size depth) place []).Leads l (.module link caller :: frames) s fun _ s => s ⊑ x.finish

def Program.Summarizes (p : Program) (l : Labelling) (size : Size → Nat) (summary : Nat → Labels → Outcome) (depth : Nat) : Prop :=
  ∀ m start, (summary m start).leaks = [] → Assumption.Holds ⟨m, start, (summary m start).labels⟩ p l size depth

theorem Program.callee_sound (h : ∀ d < depth, p.Summarizes l size summary d) (module : Nat) :
    Checker.Knows ⟨l, module, p.callee l summary⟩ (p.call size depth) := by
  intro m path frames s a within ok
  cases depth with
  | zero => exact .leaf (.inl within)
  | succ depth =>
    simp only [callee] at ok ⊢
    split at ok <;> try contradiction
    next link found =>
    obtain ⟨⟨id, body⟩, isMarked, linked⟩ := Option.bind_eq_some_iff.mp found
    have runs := h depth (by omega) m _ ok id body isMarked link s frames ⟨m, path⟩ _ ((within.land _).carry within _)
    unfold marked at isMarked
    split at isMarked <;> cases isMarked
    next listed =>
    simp only [Program.call, listed]
    refine Leads.bind (p := fun _ s => s ⊑ _) ⟨link, linked, Accepted.bind runs ?_⟩ fun _ _ h => .leaf (.inr h)
    rintro _ _ _ ⟨rfl, h⟩
    exact ⟨rfl, ((within.lor (h.land _)).carry h _).apply _⟩

theorem Program.pass_sound (h : ∀ d < depth, p.Summarizes l size summary d) : p.Summarizes l size (p.pass l summary) depth := by
  intro m start ok id body isMarked link caller frames place s within
  simp only [pass, isMarked] at ok ⊢
  exact (body.follow_sound (callee_sound h m) (frames := .module link caller :: frames) start within ok).mono
    fun _ _ h => h.any.getD

theorem Program.summary_sound (fuel : Nat) : ∀ assumed caller depth, (∀ x ∈ assumed, ∀ d ≤ depth, x.Holds p l size d) →
    p.Summarizes l size (p.summary l fuel assumed caller) depth := by
  induction fuel with intro assumed caller depth hold m start ok
  | zero => contradiction
  | succ fuel ih =>
    cases isBelow : m.blt caller <;> simp only [summary, isBelow, cond] at ok ⊢
    case true => exact pass_sound (fun d _ => ih _ _ d (by grind)) m start ok
    split at ok
    next x found =>
      have ⟨same, more⟩ := Bool.and_eq_true_iff.mp (List.find?_some found :)
      intro id body isMarked _ _ _ _ s within
      exact hold x (List.mem_of_find?_eq_some found) depth (by omega) id body (Nat.eq_of_beq_eq_true same ▸ isMarked) _ _ _ _ s
        (within.trans (Labels.isWithin_sound more))
    · obtain ⟨finish, -, closed, settled⟩ := settle_sound (good := (Outcome.leaks · = [])) (by simp [Outcome.refusal]) ok
      rw [settled] at ok ⊢
      -- The assumption holds at each depth, since it holds at those below.
      induction depth using Nat.strongRecOn with | _ depth below =>
      refine pass_sound (fun d _ => ih _ _ d fun x hx lower _ => ?_) m start ok
      rcases List.mem_cons.mp hx with rfl | hx
      · intro id body isMarked _ _ _ _ s within
        exact (below lower (by omega) (by grind) id body isMarked _ _ _ _ s within).mono fun _ _ h => h.trans closed
      · exact hold x hx lower (by omega)

theorem Program.guardsUntrusted (h : (p.leaks l).isEmpty) : p.GuardsUntrusted l := fun _ _ ⟨_, path⟩ =>
  Accepted.path (callee_sound (fun d _ => summary_sound _ [] _ d (by simp)) 0 _ _ [.step .entry []] 0 0 (.refl 0)
    (List.isEmpty_iff.mp h)) path

end Spexc
