import Spexc.Schedule

/-!
# Overlapping keeps each dependency

Two tasks that the schedule leaves unordered, or puts in the other order, must not conflict.
-/

namespace Spexc

/-- Some tasks, taken together. -/
structure Summary where
  (steps needs writes : VarSet)
  isOrdered : Bool

def Task.summary (t : Task) : Summary := ⟨.of t.steps, Nat.lor t.reads t.results, t.writes, t.isOrdered⟩

def Schedule.summary : Schedule → Summary
  | .task t => t.summary
  | .inOrder a b | .together a b =>
    ⟨Nat.lor a.summary.steps b.summary.steps, Nat.lor a.summary.needs b.summary.needs,
      Nat.lor a.summary.writes b.summary.writes, a.summary.isOrdered || b.summary.isOrdered⟩

def Summary.isApart (a b : Summary) : Bool :=
  !a.isOrdered && !b.isOrdered && Nat.beq (Nat.land a.needs b.writes) 0 && Nat.beq (Nat.land b.needs a.writes) 0

/-- Whether each of its steps is written before each of the other's. -/
def Summary.precedes (a b : Summary) : Bool := Nat.beq (Nat.mod b.steps (Nat.pow 2 (a.steps.log2 + 1))) 0

def Summary.mayGoFirst (a b : Summary) : Bool := a.precedes b || a.isApart b

def ascends : List Nat → Bool
  | a :: b :: rest => Nat.blt a b && ascends (b :: rest)
  | _ => true

def Schedule.isSafe : Schedule → Bool
  | .task t => ascends t.steps && Nat.beq (Nat.land t.results t.writes) t.results
  | .together a b => a.summary.isApart b.summary && a.isSafe && b.isSafe
  | .inOrder a b =>
    (a.summary.mayGoFirst b.summary ||
      a.tasks.all fun x => x.summary.mayGoFirst b.summary || b.tasks.all fun y => x.summary.mayGoFirst y.summary) &&
    a.isSafe && b.isSafe

def Schedule.steps (s : Schedule) : List Nat := s.tasks.flatMap (·.steps)

/-- Whether the list has each member of the set once, and nothing else. -/
def isEach : List Nat → VarSet → Bool
  | [], set => Nat.beq set 0
  | x :: rest, set => set.testBit x && isEach rest (Nat.xor set (Nat.pow 2 x))

def Overlap.isSafe (o : Overlap) : Bool := isEach o.schedule.steps (2 ^ o.length - 1) && o.schedule.isSafe

/-! ## Soundness -/

theorem isEach_sound {list set} (h : isEach list set) : list.Nodup ∧ ∀ x, x ∈ list ↔ set.testBit x := by
  induction list generalizing set with
  | nil => simp_all [isEach]
  | cons y rest ih =>
    simp only [isEach, Bool.and_eq_true] at h
    obtain ⟨_, members⟩ := ih h.2
    have members (x) : x ∈ rest ↔ (set ^^^ 2 ^ y).testBit x := members x
    simp only [Nat.testBit_xor, Nat.testBit_two_pow] at members
    grind

theorem ascends_sound {list} (h : ascends list) : list.Pairwise (· < ·) := by
  fun_induction ascends list with
  | case1 a b rest ih => simp only [Bool.and_eq_true, Nat.blt_eq] at h; have := ih h.2; grind [List.pairwise_cons]
  | case2 list short => rcases list with _ | ⟨_, _ | _⟩ <;> first | exact (short _ _ _ rfl).elim | simp

theorem Interleaving.sound {α} {a b c : List α} (h : Interleaving a b c) : a.Sublist c ∧ b.Sublist c ∧ c.Perm (a ++ b) := by
  induction h with
  | nil => simp
  | left _ ih => exact ⟨ih.1.cons_cons _, ih.2.1.cons _, ih.2.2.cons _⟩
  | right _ ih => exact ⟨ih.1.cons _, ih.2.1.cons_cons _, (ih.2.2.cons _).trans List.perm_middle.symm⟩

theorem Schedule.Allows.perm {s : Schedule} {trace} (h : s.Allows trace) :
    trace.Perm (s.steps.flatMap fun step => [.start step, .finish step]) := by
  induction h with simp only [steps, tasks, List.flatMap_append] at *
  | task => simp [Task.trace]
  | inOrder _ _ a b => exact a.append b
  | together _ _ mixed a b => exact mixed.sound.2.2.trans (a.append b)

def Summary.Has (s : Summary) (t : Task) : Prop :=
  (∀ i ∈ t.steps, s.steps.testBit i) ∧ (t.isOrdered → s.isOrdered) ∧
    ∀ x, (t.reads.testBit x ∨ t.results.testBit x → s.needs.testBit x) ∧ (t.writes.testBit x → s.writes.testBit x)

theorem Task.summary_has (t : Task) : t.summary.Has t := by simp [Summary.Has, summary]

theorem Schedule.summary_has {s : Schedule} {t} (h : t ∈ s.tasks) : s.summary.Has t := by
  induction s with simp only [tasks, List.mem_append, List.mem_singleton] at h
  | task => exact h ▸ t.summary_has
  | inOrder | together => simp only [summary, Summary.Has, Nat.lor_eq, Nat.testBit_or] at *; grind

theorem Summary.isApart_sound {p q : Summary} {a b} (h : p.isApart q) (ha : p.Has a) (hb : q.Has b) :
    ¬ a.Conflicts b ∧ ¬ b.Conflicts a := by
  simp only [isApart, Bool.and_eq_true, Nat.beq_eq, Nat.land_eq] at h
  have one (x) := congrArg (·.testBit x) h.1.2
  have two (x) := congrArg (·.testBit x) h.2
  simp only [Nat.testBit_and, Nat.zero_testBit] at one two
  constructor <;> rintro (_ | _ | ⟨x, _⟩) <;> grind [Has]

theorem Summary.mayGoFirst_sound {p q : Summary} {a b i j} (h : p.mayGoFirst q) (ha : p.Has a) (hb : q.Has b)
    (hi : i ∈ a.steps) (hj : j ∈ b.steps) (conflict : b.Conflicts a) : i < j := by
  rcases Bool.or_eq_true_iff.mp h with h | h
  · have low : (q.steps % 2 ^ (p.steps.log2 + 1)).testBit j = Nat.testBit 0 j := congrArg (·.testBit j) (Nat.eq_of_beq_eq_true h)
    have : 2 ^ i < 2 ^ (p.steps.log2 + 1) := Nat.lt_of_le_of_lt (Nat.ge_two_pow_of_testBit (ha.1 _ hi)) Nat.lt_log2_self
    have := (Nat.pow_lt_pow_iff_right (by decide)).mp this
    simp [hb.1 _ hj] at low
    omega
  · exact ((isApart_sound h ha hb).2 conflict).elim

theorem Schedule.isSafe_task {s : Schedule} (h : s.isSafe) {t} (ht : t ∈ s.tasks) : (Schedule.task t).isSafe := by
  induction s <;> grind [isSafe, tasks]

theorem Schedule.Allows.inTask {s : Schedule} {trace t} (h : s.Allows trace) (ht : t ∈ s.tasks) : t.trace.Sublist trace := by
  induction h with simp only [tasks, List.mem_append, List.mem_singleton] at ht
  | task => simp [ht]
  | inOrder _ _ a b => exact ht.elim (fun h => (a h).trans (by simp)) fun h => (b h).trans (by simp)
  | together _ _ mixed a b => exact ht.elim (fun h => (a h).trans mixed.sound.1) fun h => (b h).trans mixed.sound.2.1

theorem Task.moments {t : Task} {i} (h : i ∈ t.steps) : [Moment.start i].Sublist t.trace ∧ [Moment.finish i].Sublist t.trace := by
  constructor <;> exact List.singleton_sublist.mpr (List.mem_flatMap.mpr ⟨i, h, by simp⟩)

theorem Task.inOrder {t : Task} {i j} (h : ascends t.steps) (hi : i ∈ t.steps) (hj : j ∈ t.steps) (lt : i < j) :
    [Moment.finish i, .start j].Sublist t.trace := by
  have sorted := ascends_sound h
  unfold trace
  generalize t.steps = steps at *
  clear h
  induction steps with
  | nil => contradiction
  | cons k rest ih =>
    have later : j ∈ rest := by clear ih; grind [List.pairwise_cons]
    rcases List.mem_cons.mp hi with rfl | hi
    · exact .cons _ (.cons_cons _ (List.singleton_sublist.mpr (List.mem_flatMap.mpr ⟨j, later, by simp⟩)))
    · exact .cons _ (.cons _ (ih hi later sorted.of_cons))

theorem Schedule.Allows.ordered {s : Schedule} {trace a b i j} (h : s.Allows trace) (safe : s.isSafe)
    (ha : a ∈ s.tasks) (hb : b ∈ s.tasks) (conflict : a.Conflicts b) (hi : i ∈ a.steps) (hj : j ∈ b.steps) (lt : i < j) :
    [Moment.finish i, .start j].Sublist trace := by
  induction h with simp only [tasks, List.mem_append, List.mem_singleton, isSafe, Bool.and_eq_true] at ha hb safe
  | task => subst ha hb; exact Task.inOrder safe.1 hi hj lt
  | inOrder first second ihA ihB =>
    rcases ha with ha | ha <;> rcases hb with hb | hb
    · exact (ihA safe.1.2 ha hb).trans (by simp)
    · exact List.Sublist.append (l₁ := [_]) (.trans (Task.moments hi).2 (first.inTask ha))
        (.trans (Task.moments hj).1 (second.inTask hb))
    · refine (Nat.lt_asymm lt ?_).elim
      simp only [Bool.or_eq_true, List.all_eq_true] at safe
      rcases safe.1.1 with h | h
      · exact Summary.mayGoFirst_sound h (summary_has hb) (summary_has ha) hj hi conflict
      rcases h _ hb with h | h
      · exact Summary.mayGoFirst_sound h b.summary_has (summary_has ha) hj hi conflict
      · exact Summary.mayGoFirst_sound (h _ ha) b.summary_has a.summary_has hj hi conflict
    · exact (ihB safe.2 ha hb).trans (by simp)
  | together _ _ mixed ihA ihB =>
    rcases ha with ha | ha <;> rcases hb with hb | hb
    · exact (ihA safe.1.2 ha hb).trans mixed.sound.1
    · exact ((Summary.isApart_sound safe.1.1 (summary_has ha) (summary_has hb)).1 conflict).elim
    · exact ((Summary.isApart_sound safe.1.1 (summary_has hb) (summary_has ha)).2 conflict).elim
    · exact (ihB safe.2 ha hb).trans mixed.sound.2.1

theorem keepsDependencies_of {overlaps : List Overlap} (h : overlaps.all Overlap.isSafe) : KeepsDependencies overlaps := by
  intro o ho
  obtain ⟨each, safe⟩ := Bool.and_eq_true_iff.mp (List.all_eq_true.mp h o ho)
  obtain ⟨once, members⟩ := isEach_sound each
  have alone {t} (ht : t ∈ o.schedule.tasks) := Bool.and_eq_true_iff.mp (Schedule.isSafe_task safe ht)
  constructor
  · refine fun _ allowed => allowed.perm.trans (.flatMap_right _ ?_)
    exact (List.perm_ext_iff_of_nodup once List.nodup_range).mpr (by simp [members])
  · rintro _ allowed a ha b hb (rfl | conflict) i hi j hj lt
    · exact (Task.inOrder (alone ha).1 hi hj lt).trans (allowed.inTask ha)
    · exact allowed.ordered safe ha hb conflict hi hj lt
  · intro t ht x hx
    simpa [hx] using congrArg (·.testBit x) (Nat.eq_of_beq_eq_true (alone ht).2)

end Spexc
