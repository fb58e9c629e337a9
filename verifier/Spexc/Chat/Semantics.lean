/-!
# What one turn of a chatbot's flows can do

An agent is a list of nodes, and starts at the first. Values are left out: a condition may go either way, and a function
may succeed or fail. What remains is what decides whether a turn ends: jumps, calls, `tries` and `user`.
-/

namespace Spexc.Chat

/-- The numbers are those of nodes of the same agent, apart from `counter` and `agent`. -/
inductive Action where
  /-- `bot`, `set`, `label` or `next`. -/
  | step (next : Nat)
  /-- A condition, or a function's outcome. -/
  | choice (yes no : Nat)
  | tries (counter : Nat) (yes no : Nat)
  | user (next : Nat)
  /-- A `user` step that opens its agent. It takes the current message, even if another agent has handled it. -/
  | take (next : Nat)
  | subflow (start : Nat) (success error : Nat)
  | call (agent : Nat) (success error : Nat)
  /-- Ends the innermost subflow that was called, or else the agent. -/
  | finish (isSuccess : Bool)
  /-- A model or an external agent handles the conversation. It waits for the user, or continues. -/
  | talk (success error : Nat)

/-- The compiler's termination argument for a turn. The semantics does not read them, and the checker does not trust them. -/
structure Hints where
  /-- Decreases at each call, and never increases. -/
  level : Nat
  /-- Decreases at each transition that uses up no try. -/
  rank : Nat
  /-- The outcomes that are reachable from here without a wait. -/
  outcomes : List Bool

structure Node where
  action : Action
  hints : Hints

structure Agent where
  /-- The `tries` of each counter. -/
  limits : List Nat
  nodes : List Node

structure Chatbot where
  agents : List Agent

def Chatbot.node (bot : Chatbot) (agent index : Nat) : Option Node :=
  bot.agents[agent]?.bind (·.nodes[index]?)

def Chatbot.limits (bot : Chatbot) (agent : Nat) : List Nat :=
  (bot.agents[agent]?.map (·.limits)).getD []

/-- A call that has not returned. -/
structure Frame where
  agent : Nat
  success : Nat
  error : Nat
  /-- The caller's counters. A subflow shares them, so it saves none. -/
  saved : Option (List Nat)

inductive Control where
  | running (agent index : Nat)
  | finished (isSuccess : Bool)
  | waiting

structure State where
  control : Control
  /-- The tries that each counter has left. -/
  left : List Nat
  stack : List Frame

def Chatbot.HasFrame (bot : Chatbot) (f : Frame) : Prop :=
  (bot.node f.agent f.success).isSome ∧ (bot.node f.agent f.error).isSome

/-- The state names only nodes that exist. -/
def Chatbot.Has (bot : Chatbot) (s : State) : Prop :=
  (∀ a i, s.control = .running a i → (bot.node a i).isSome) ∧ ∀ f ∈ s.stack, bot.HasFrame f

/-- What an action of agent `a` can do, given the counters and the stack. -/
inductive Acts (bot : Chatbot) (a : Nat) (left : List Nat) (stack : List Frame) : Action → State → Prop where
  | step {next} : Acts bot a left stack (.step next) ⟨.running a next, left, stack⟩
  | yes {y n} : Acts bot a left stack (.choice y n) ⟨.running a y, left, stack⟩
  | no {y n} : Acts bot a left stack (.choice y n) ⟨.running a n, left, stack⟩
  | spend {c k y n} : left[c]? = some (k + 1) → Acts bot a left stack (.tries c y n) ⟨.running a y, left.set c k, stack⟩
  | spent {c y n} : left[c]?.getD 0 = 0 → Acts bot a left stack (.tries c y n) ⟨.running a n, left, stack⟩
  | wait {next} : Acts bot a left stack (.user next) ⟨.waiting, left, stack⟩
  | take {next} : Acts bot a left stack (.take next) ⟨.running a next, left, stack⟩
  /-- After `/init` there is no message to take. -/
  | greet {next} : Acts bot a left stack (.take next) ⟨.waiting, left, stack⟩
  | subflow {start s e} : Acts bot a left stack (.subflow start s e) ⟨.running a start, left, ⟨a, s, e, none⟩ :: stack⟩
  | call {b s e} : Acts bot a left stack (.call b s e) ⟨.running b 0, bot.limits b, ⟨a, s, e, some left⟩ :: stack⟩
  | finish {o} : Acts bot a left stack (.finish o) ⟨.finished o, left, stack⟩
  | reply {s e} : Acts bot a left stack (.talk s e) ⟨.waiting, left, stack⟩
  | complete {s e} : Acts bot a left stack (.talk s e) ⟨.running a s, left, stack⟩
  | quit {s e} : Acts bot a left stack (.talk s e) ⟨.running a e, left, stack⟩

inductive Step (bot : Chatbot) : State → State → Prop where
  | act {a i n left stack t} : bot.node a i = some n → Acts bot a left stack n.action t →
      Step bot ⟨.running a i, left, stack⟩ t
  | back {o left f stack} : Step bot ⟨.finished o, left, f :: stack⟩
      ⟨.running f.agent (if o then f.success else f.error), f.saved.getD left, stack⟩

/--
A turn is the flows' steps, and a number of moves by the engine. Such a move passes a `user` step with the message or
with an earlier answer, goes back for a correction, starts a task again, cancels it, resumes another, or begins the
message's next request. It may come at any point, even at a wait, and lead to any state with any tries left.
-/
inductive TurnStep (bot : Chatbot) : Nat × State → Nat × State → Prop where
  | flow {moves s t} : Step bot s t → TurnStep bot (moves, s) (moves, t)
  | engine {moves s t} : bot.Has t → TurnStep bot (moves + 1, s) (moves, t)

/-- It waits, or the outermost agent has finished. -/
def State.IsAtRest (s : State) : Prop := s.control = .waiting ∨ (∃ o, s.control = .finished o) ∧ s.stack = []

/-- Every run from here is finite, and the flows are never stuck short of a rest. -/
inductive Ends (bot : Chatbot) : Nat × State → Prop where
  | intro {now} : (now.2.IsAtRest ∨ ∃ t, Step bot now.2 t) → (∀ next, TurnStep bot now next → Ends bot next) → Ends bot now

/-- Whatever state a conversation is in when a message arrives, and however many moves that asks for, the turn ends or waits. -/
def Chatbot.EndsOrWaits (bot : Chatbot) : Prop := ∀ moves s, bot.Has s → Ends bot (moves, s)

end Spexc.Chat
