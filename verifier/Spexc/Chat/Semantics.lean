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
  /-- The current message has been neither answered nor taken. -/
  isFresh : Bool

def Chatbot.HasFrame (bot : Chatbot) (f : Frame) : Prop :=
  (bot.node f.agent f.success).isSome ∧ (bot.node f.agent f.error).isSome

/-- The state names only nodes that exist. -/
def Chatbot.Has (bot : Chatbot) (s : State) : Prop :=
  (∀ a i, s.control = .running a i → (bot.node a i).isSome) ∧ ∀ f ∈ s.stack, bot.HasFrame f

/-- What an action of agent `a` can do, given the counters, the stack, and whether the message is fresh. -/
inductive Acts (bot : Chatbot) (a : Nat) (left : List Nat) (stack : List Frame) (fresh : Bool) :
    Action → State → Prop where
  | step {next} : Acts bot a left stack fresh (.step next) ⟨.running a next, left, stack, fresh⟩
  | yes {y n} : Acts bot a left stack fresh (.choice y n) ⟨.running a y, left, stack, fresh⟩
  | no {y n} : Acts bot a left stack fresh (.choice y n) ⟨.running a n, left, stack, fresh⟩
  | spend {c k y n} : left[c]? = some (k + 1) →
      Acts bot a left stack fresh (.tries c y n) ⟨.running a y, left.set c k, stack, fresh⟩
  | spent {c y n} : left[c]?.getD 0 = 0 → Acts bot a left stack fresh (.tries c y n) ⟨.running a n, left, stack, fresh⟩
  | wait {next} : Acts bot a left stack fresh (.user next) ⟨.waiting, left, stack, fresh⟩
  | pass {next} : fresh = true → Acts bot a left stack fresh (.user next) ⟨.running a next, left, stack, false⟩
  | take {next} : Acts bot a left stack fresh (.take next) ⟨.running a next, left, stack, fresh⟩
  /-- After `/init` there is no message to take. -/
  | greet {next} : Acts bot a left stack fresh (.take next) ⟨.waiting, left, stack, fresh⟩
  | subflow {start s e} :
      Acts bot a left stack fresh (.subflow start s e) ⟨.running a start, left, ⟨a, s, e, none⟩ :: stack, fresh⟩
  | call {b s e} : Acts bot a left stack fresh (.call b s e)
      ⟨.running b 0, bot.limits b, ⟨a, s, e, some left⟩ :: stack, fresh⟩
  /-- A flow that the user left continues where it stopped, and takes the message as its answer. -/
  | resume {control left' stack' b s e} : fresh = true → bot.Has ⟨control, left', stack', false⟩ →
      Acts bot a left stack fresh (.call b s e) ⟨control, left', stack', false⟩
  | finish {o} : Acts bot a left stack fresh (.finish o) ⟨.finished o, left, stack, fresh⟩
  | reply {s e} : Acts bot a left stack fresh (.talk s e) ⟨.waiting, left, stack, fresh⟩
  | complete {s e} : Acts bot a left stack fresh (.talk s e) ⟨.running a s, left, stack, fresh⟩
  | quit {s e} : Acts bot a left stack fresh (.talk s e) ⟨.running a e, left, stack, fresh⟩

inductive Step (bot : Chatbot) : State → State → Prop where
  | act {a i n left stack fresh t} : bot.node a i = some n → Acts bot a left stack fresh n.action t →
      Step bot ⟨.running a i, left, stack, fresh⟩ t
  /-- The message may be answered or taken at any point. -/
  | answer {a i left stack} : Step bot ⟨.running a i, left, stack, true⟩ ⟨.running a i, left, stack, false⟩
  | back {o left f stack fresh} : Step bot ⟨.finished o, left, f :: stack, fresh⟩
      ⟨.running f.agent (if o then f.success else f.error), f.saved.getD left, stack, fresh⟩

/-- Every run from the state is finite and is never stuck: it reaches a wait, or the outermost agent finishes. -/
inductive Settles (bot : Chatbot) : State → Prop where
  | waits {left stack fresh} : Settles bot ⟨.waiting, left, stack, fresh⟩
  | ends {o left fresh} : Settles bot ⟨.finished o, left, [], fresh⟩
  | moves {s} : (∃ t, Step bot s t) → (∀ t, Step bot s t → Settles bot t) → Settles bot s

/-- Whatever state a conversation is in when a message arrives, the turn ends or waits. -/
def Chatbot.EndsOrWaits (bot : Chatbot) : Prop := ∀ s, bot.Has s → Settles bot s

end Spexc.Chat
