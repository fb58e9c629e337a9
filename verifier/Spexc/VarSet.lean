import Spexc.Expr

/-!
# Sets of variables

A set is the bits of a number, since the kernel computes with numbers natively.
-/

namespace Spexc

abbrev VarSet := Nat

def VarSet.of : List Var → VarSet
  | [] => 0
  | x :: rest => Nat.lor (Nat.pow 2 x) (VarSet.of rest)

@[simp] theorem VarSet.testBit_of (xs : List Var) (x : Var) : (VarSet.of xs).testBit x = decide (x ∈ xs) := by
  induction xs with
  | nil => simp [VarSet.of]
  | cons y rest ih =>
    show (2 ^ y ||| VarSet.of rest).testBit x = _
    simp [ih, Nat.testBit_two_pow, eq_comm]

end Spexc
