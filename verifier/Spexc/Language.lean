import Spexc.Marks
import Spexc.Sizes

/-!
# The language

A small core, and the constructs of a workflow as definitions over it.
-/

namespace Spexc

/-- A position in the YAML file. -/
structure Site where
  (line column : Nat)
  deriving DecidableEq, Hashable, Inhabited

inductive Tools where
  | any
  | only (names : List String)

def Tools.has : Tools → String → Bool
  | .any, _ => true
  | .only names, name => names.contains name

/-- The tools that ask a model, once in each call. -/
def paidTools : List String := ["analyze_screenshot", "ask_ai_expert", "generate_figure", "search_documents"]

def isPaid (name : String) : Bool := paidTools.contains name

/-- A step is offered a paid tool only if it names it. -/
def Tools.offers : Tools → String → Bool
  | .any, name => !isPaid name
  | .only names, name => names.contains name

theorem Tools.offers_has {tools : Tools} {name} (h : tools.offers name) : tools.has name := by
  cases tools <;> simp_all [offers, has]

/-- What a model step may do before it answers. -/
structure Dialogue where
  /-- The requests whose replies may call tools, and how many calls each reply may make. -/
  (turns callsPerTurn : Nat)
  /-- The further requests, for the answer and its repairs. -/
  answers : Nat
  tools : Tools
  /-- The modules that are offered as tools, by their indexes in the program. -/
  modules : List Nat

/-- Where a step's value comes from. An `id` is the step's position, as in the journal. -/
inductive Action where
  | compute (e : Expr)
  | model (id : String) (dialogue : Dialogue)
  | tool (id : String) (name : String)
  | person (id : String)
  /-- Runs one of the modules. -/
  | call (id : String) (modules : List Nat)
  | input (name : String)
  /-- A value that is not tracked, such as the joined output of a block. -/
  | anything

/-- The variables that are read. A `guarded` read of an unset variable is a clean failure of the step. -/
structure Reads where
  (plain guarded : List Var)

inductive Ending where
  | done | break | continue | return | fail
  deriving DecidableEq

/-- Why a condition must be proved. -/
inductive Duty where
  /-- A `requires`, which the runtime also checks. -/
  | written (text : String)
  /-- The compiler says that no run takes a path. -/
  | ruling
  /-- The compiler says how large a list or a number can be. -/
  | bound

/-- A loop has an iteration for each item of a list, or as many as a number says. -/
structure Limit where
  site : Site
  measure : Measure
  of : Expr
  /-- The compiler's bound on that count. It does not stop the loop, and has to be proved. -/
  claim : Option Polynomial

def Limit.isPositive (limit : Limit) : Bool := (limit.of.written? limit.measure).any (0 < ·)

inductive Stmt where
  /-- Reads, acts, and saves the value if it meets `ensures`. If it does not, the step fails. -/
  | step (site : Site) (reads : Reads) (action : Action) (saves : List Var) (ensures : List Expr)
  | require (site : Site) (duty : Duty) (condition : Expr)
  | exit (ending : Ending)
  /-- Runs `first`, and then `next` if `first` ends in this way. -/
  | on (ending : Ending) (first next : Stmt)
  | branch (site : Site) (reads : Reads) (condition : Expr) (yes no : Stmt)
  /-- Repeats until the limit or an exit. With an `id`, each iteration is a position of its own. -/
  | repeat (id : Option String) (limit : Limit) (body : Stmt)
  /-- Runs both at the same time. -/
  | both (site : Site) (left right : Stmt)
  /-- An iteration that runs at the same time as copies of itself, each with its `own` variables. -/
  | iteration (site : Site) (own : List Var) (body : Stmt)
  /-- Runs the body, and notes what it does to the labels of text. -/
  | marked (mark : Mark) (body : Stmt)

/-- One file, under the settings and sizes that its callers give it. -/
structure Module where
  body : Stmt
  /-- A claim, which is checked, of the most model calls that it makes. -/
  budget : Polynomial

structure Program where
  modules : List Module
  entry : Nat

namespace Stmt

def skip : Stmt := .exit .done

def block : List Stmt → Stmt
  | [] => skip
  | [s] => s
  | s :: rest => .on .done s (block rest)

/-- `on_error` -/
def attempt (body handler : Stmt) : Stmt := .on .fail body handler

def breakable (body : Stmt) : Stmt := .on .break body skip

def continuable (body : Stmt) : Stmt := .on .continue body skip

def loop (id : String) (limit : Limit) (body : Stmt) : Stmt :=
  breakable (.repeat id limit (continuable body))

def breakUnless (site : Site) (reads : Reads) (condition : Expr) : Stmt :=
  .branch site reads condition skip (.exit .break)

/-- `retry` -/
def tries (limit : Limit) (body : Stmt) : Stmt :=
  breakable (block [.repeat none limit (attempt (block [body, .exit .break]) skip), .exit .fail])

/-- A condition that the runtime enforces, so that what follows can rely on it. -/
def ensures (site : Site) (reads : Reads) (condition : Expr) : Stmt :=
  .step site reads (.compute .null) [] [condition]

/-- A condition that must follow from what comes before. -/
def requires (site : Site) (reads : Reads) (text : String) (condition : Expr) : Stmt :=
  .on .done (.step site reads (.compute .null) [] []) (.require site (.written text) condition)

/-- `return` and `fail` -/
def leave (site : Site) (reads : Reads) (ending : Ending) : Stmt :=
  .on .done (.step site reads .anything [] []) (.exit ending)

/-- A path that the compiler rules out. No value meets the condition, so any run that gets here has the event `reached`.
`path` guides the proof: the branches around this point give it, and a type or a constant refutes it. -/
def ruledOut (site : Site) (path : Expr) : Stmt := .on .done (.require site .ruling (.and path (.not path))) (.exit .fail)

end Stmt

/-- The header of a `for_each`. -/
structure Each where
  site : Site
  id : String
  limit : Limit
  /-- `rest` starts as the list, and loses an item in each iteration. -/
  (item rest : Var)
  /-- What the list's type implies about each item. -/
  facts : List Expr

namespace Each
open Stmt

/-- Never leaves early where `rest` is a list. It lets the check of a recorded run find the end of a list that it cannot see. -/
def test (e : Each) : Stmt := if e.limit.isPositive then skip else breakUnless e.site ⟨[e.rest], []⟩ (.var e.rest)

def take (e : Each) (part : Unary) (x : Var) (facts : List Expr) : Stmt :=
  .step e.site ⟨[e.rest], []⟩ (.compute (.unary part (.var e.rest))) [x] facts

def inTurn (e : Each) (body : Stmt) : Stmt :=
  loop e.id e.limit (block [e.test, e.take .first e.item e.facts, e.take .rest e.rest [], body])

/-- With `concurrency`. A failed iteration does not undo the others, so the failure is kept in `failed`. -/
def together (e : Each) (failed : Var) (own : List Var) (body : Stmt) : Stmt :=
  let note (truth : Bool) := Stmt.step e.site ⟨[], []⟩ (.compute (.bool truth)) [failed] []
  let one := Stmt.iteration e.site own (continuable (block [e.take .first e.item e.facts, body]))
  block [
    note false,
    loop e.id e.limit (block [e.test, attempt one (note true), e.take .rest e.rest []]),
    .branch e.site ⟨[failed], []⟩ (.var failed) (.exit .fail) skip]

end Each
end Spexc
