import Spexc.Semantics

/-!
# What the soundness proofs share
-/

namespace Spexc
open Tree

variable {ops : Operations} {good : Event → Prop} {call : Call}

theorem Store.lookup_set (store : Store) (xs : List Var) (v : Value) (x : Var) :
    (store.set xs v).lookup x = if x ∈ xs then some v else store.lookup x := by
  have fresh (rest : Store) : (xs.map (·, v) ++ rest).lookup x = if x ∈ xs then some v else rest.lookup x := by
    induction xs <;> grind [List.lookup]
  rw [Store.set, fresh]
  split
  · rfl
  · clear fresh; induction store <;> grind [List.lookup]

def Action.tools : Action → Tools
  | .model _ d => d.tools
  | .tool _ name => .only [name]
  | _ => .only []

def Call.Safe (ops : Operations) (good : Event → Prop) (call : Call) : Prop :=
  ∀ m path, (call m path).Safe ops good fun _ => True

theorem upTo_safe {body : Tree Ending} (h : body.Safe ops good fun _ => True) (n : Nat) :
    (upTo n body).Safe ops good fun _ => True := by
  induction n with
  | zero => trivial
  | succ n ih => exact h.bind fun ending _ => by cases ending <;> first | exact ih | trivial

theorem callOneOf_safe (h : call.Safe ops good) (modules path choice) :
    (callOneOf call modules path choice).Safe ops good fun _ => True := by
  unfold callOneOf
  repeat' split
  all_goals first | exact (h _ _).bind fun _ _ => trivial | trivial

/-- The only events of an action are requests, calls of its tools, and those of the modules that it runs. -/
theorem Action.perform_safe (action : Action) (place site store) (calls : call.Safe ops good)
    (requests : ∀ path, good (.request path)) (tools : ∀ path name, action.tools.has name → good (.tool path name)) :
    (action.perform call place site store).Safe ops good
      fun answer => ∀ e v, action = .compute e → answer = some v → v = e.eval ops store.get .null := by
  have andThen {work rest} {post : Option Value → Prop} (h : work.Safe ops good fun _ => True) (failure : post none)
      (hr : rest.Safe ops good post) : (andThen work rest).Safe ops good post :=
    h.bind fun _ _ => by split <;> assumption
  have request {path reply} (h : reply.Safe ops good fun _ => True) : (request path reply).Safe ops good fun _ => True :=
    fun answer _ => by cases answer <;> simp [Safe, *]
  have effect {id work} {post : Option Value → Prop} (h : ∀ path, (work path).Safe ops good fun _ => True)
      (any : ∀ answer, post answer) : (effect place site id work).Safe ops good post := by
    rintro (_ | _) _
    · exact any _
    · exact andThen (h _) (any _) fun _ _ => any _
  cases action with simp only [perform]
  | model id d =>
    have use (path) : (use call d path).Safe ops good fun _ => True := fun _ _ => by
      dsimp only; split
      · trivial
      · exact .noteIf (by grind [Action.tools, Tools.offers_has]) trivial
      · exact callOneOf_safe calls ..
    refine effect (fun path => ?_) (by simp)
    refine (upTo_safe (request (upTo_safe (use path) _)) _).bind fun _ _ => ?_
    split <;> first | exact upTo_safe (request (reply := leaf .done) trivial) _ | trivial
  | call id modules => exact andThen (fun _ _ => callOneOf_safe calls ..) (by simp) (by simp [Safe])
  | tool id name => apply effect <;> simp_all [Safe, Action.tools, Tools.has]
  | person id => apply effect <;> simp [Safe]
  | compute e => rintro _ allowed _ _ ⟨⟩ rfl; exact allowed
  | _ => simp [Safe]

theorem after_safe {earlier work} {post : Result → Prop}
    (h : work.Safe ops good fun r => post { r with touched := Footprint.join earlier r.touched }) :
    (after earlier work).Safe ops good post :=
  h.bind fun _ h => h

theorem reading_safe {site reads store work} {post : Result → Prop}
    (unset : ∀ x ∈ reads.plain, store.has x = false → good (.unset site x))
    (failure : post ⟨.fail, store, (reads.footprint []).join ⟨0, 0⟩⟩)
    (h : work.Safe ops good fun r => post { r with touched := (reads.footprint []).join r.touched }) :
    (reading site reads store work).Safe ops good post := by
  refine .noteIf (fun e he => ?_) (after_safe (by split <;> assumption))
  obtain ⟨x, found, rfl⟩ := Option.map_eq_some_iff.mp he
  exact unset x (List.mem_of_find?_eq_some found) (by simpa using List.find?_some found)

theorem deciding_safe {place site isContract e store given work} {post : Result → Prop}
    (failure : post ⟨.fail, store, ⟨0, 0⟩⟩) (h : (work (e.eval ops store.get given).truthy).Safe ops good post) :
    (deciding (.truth place site isContract e store given) store work).Safe ops good post := by
  rintro (_ | v) allowed
  · exact failure
  · simp only [Operations.Allow] at allowed; simpa only [allowed] using h

theorem marked_safe {size mark body place store} {post : Result → Prop}
    (h : (Stmt.run size call body place store).Safe ops good post)
    (marks : (∀ mark, good (.enter mark)) ∧ ∀ ending, good (.leave ending) := by simp) :
    ((Stmt.marked mark body).run size call place store).Safe ops good post :=
  ⟨marks.1 _, h.bind fun _ h => ⟨marks.2 _, h⟩⟩

theorem Limit.count_positive (limit : Limit) (answer) (h : limit.isPositive) : 0 < limit.count answer := by
  obtain ⟨n, written, _⟩ := (Option.any_eq_true ..).mp h
  simp_all [count]

theorem counting_safe {size} {limit : Limit} {store : Store} {work} {post : Result → Prop}
    (h : ∀ count, (limit.isPositive → 0 < count) → (work count).Safe ops good post)
    (within : ∀ claim ∈ limit.claim, claim.eval size < ops.measure limit.measure (limit.of.eval ops store.get .null) →
      good (.overrun limit.site) := by simp) :
    (counting size limit store work).Safe ops good post := by
  intro answer (allowed : _ = _)
  have : limit.count answer = ops.measure limit.measure (limit.of.eval ops store.get .null) := by
    cases written : limit.of.written? limit.measure
    · simpa [Limit.count, written]
    · simp [Limit.count, written, Expr.written?_sound written]
  exact .noteIf (by grind [Option.any_eq_true]) (h _ (limit.count_positive answer))

theorem require_safe {size site duty condition place store} {post : Result → Prop}
    (failure : post ⟨.fail, store, ⟨0, 0⟩⟩) (success : post ⟨.done, store, ⟨0, 0⟩⟩)
    (faults : ∀ duty site, good (Duty.fault duty site) := by intro duty; cases duty <;> simp [Duty.fault]) :
    ((Stmt.require site duty condition).run size call place store).Safe ops good post :=
  deciding_safe failure (by split; exact success; exact ⟨faults .., by cases duty <;> assumption⟩)

/-- A step fails and changes nothing, or saves a value that meets its `ensures`. -/
theorem step_safe {size site reads action saves conditions place store} {post : Result → Prop}
    (calls : call.Safe ops good) (requests : ∀ path, good (.request path))
    (tools : ∀ path name, action.tools.has name → good (.tool path name))
    (unset : ∀ x ∈ reads.plain, store.has x = false → good (.unset site x))
    (failure : post ⟨.fail, store, (reads.footprint []).join ⟨0, 0⟩⟩)
    (success : ∀ v, (∀ e, action = .compute e → v = e.eval ops store.get .null) →
      ((Expr.all conditions).eval ops store.get v).truthy →
      post ⟨.done, store.set saves v, (reads.footprint []).join ⟨0, .of saves⟩⟩) :
    ((Stmt.step site reads action saves conditions).run size call place store).Safe ops good post := by
  refine reading_safe unset failure ((action.perform_safe _ _ _ calls requests tools).bind ?_)
  rintro (_ | v) computed
  · exact failure
  · refine deciding_safe failure ?_
    split
    · exact success v (fun e h => computed e v h rfl) ‹_›
    · exact failure

/-- A property holds of the program if it holds of each module whenever it holds of that module's callees. -/
theorem Program.always_lawful {p : Program}
    (h : ∀ module ∈ p.modules, ∀ (ops : Operations) size call place, ops.Lawful size → Call.Safe ops good call →
      (module.body.run size call place []).Safe ops good fun _ => True) : p.Always good := by
  rintro ⟨ops, size, depth, laws⟩ _ ⟨_, path⟩
  have safe (depth) : (p.call size depth).Safe ops good := by
    induction depth with
    | zero => exact fun _ _ => trivial
    | succ depth ih =>
      intro m path
      unfold Program.call; split
      · exact (h _ (List.mem_of_getElem? ‹_›) _ _ _ _ laws ih).bind fun _ _ => trivial
      · trivial
  exact (safe ..).path path

theorem Program.always {p : Program}
    (h : ∀ module ∈ p.modules, ∀ ops size call place, Call.Safe ops good call →
      (module.body.run size call place []).Safe ops good fun _ => True) : p.Always good :=
  always_lawful fun m hm _ _ _ _ _ => h m hm _ _ _ _

/-- Why a checker refuses a module: where, and which variables or which condition. -/
structure Fault where
  site : Site
  variables : VarSet := 0
  text : String := ""

def Program.passes (p : Program) (check : Stmt → List Fault) : Bool := p.modules.all fun m => (check m.body).isEmpty

theorem Program.passes_iff {p : Program} {check} : p.passes check ↔ ∀ m ∈ p.modules, check m.body = [] := by
  simp [passes]

end Spexc
