/-!
# Counts that depend on a run's inputs
-/

namespace Spexc

/-- A number that is fixed for a run but not for the program, such as the length of an input. -/
abbrev Size := Nat

/-- A sum of terms, each a factor and the sizes that it multiplies, in ascending order. -/
abbrev Polynomial := List (Nat × List Size)

namespace Polynomial

def constant (n : Nat) : Polynomial := [(n, [])]

def product (size : Size → Nat) : List Size → Nat
  | [] => 1
  | s :: rest => size s * product size rest

def eval (size : Size → Nat) : Polynomial → Nat
  | [] => 0
  | (factor, sizes) :: rest => factor * product size sizes + eval size rest

/-- `a == b`, in a form that the kernel evaluates quickly. -/
def same : List Size → List Size → Bool
  | [], [] => true
  | a :: as, b :: bs => Nat.beq a b && same as bs
  | _, _ => false

/-- The factor of one term, and the other terms. -/
def take (sizes : List Size) : Polynomial → Nat × Polynomial
  | [] => (0, [])
  | term :: rest => bif same term.2 sizes then (term.1, rest) else ((take sizes rest).1, term :: (take sizes rest).2)

def zip (f : Nat → Nat → Nat) : Polynomial → Polynomial → Polynomial
  | [], q => q
  | (factor, sizes) :: p, q => (f factor (take sizes q).1, sizes) :: zip f p (take sizes q).2

def plus := zip Nat.add
def larger := zip Nat.max

def insert (s : Size) : List Size → List Size
  | [] => [s]
  | t :: rest => if s ≤ t then s :: t :: rest else t :: insert s rest

def scale (factor : Nat) (sizes : List Size) : Polynomial → Polynomial
  | [] => []
  | term :: rest => (factor * term.1, sizes.foldr insert term.2) :: scale factor sizes rest

def times : Polynomial → Polynomial → Polynomial
  | [], _ => []
  | (factor, sizes) :: p, q => plus (scale factor sizes q) (times p q)

/-- Compares term by term. -/
def le : Polynomial → Polynomial → Bool
  | [], _ => true
  | (factor, sizes) :: p, q => factor.ble (take sizes q).1 && le p (take sizes q).2

variable (size : Size → Nat)

@[simp] theorem eval_constant (n : Nat) : eval size (constant n) = n := by simp [constant, eval, product]

theorem eval_take (sizes : List Size) (p : Polynomial) :
    eval size p = (take sizes p).1 * product size sizes + eval size (take sizes p).2 := by
  have (a b : List Size) : same a b → a = b := by fun_induction same a b <;> grind [Nat.beq_eq]
  induction p <;> grind [take, eval]

@[simp] theorem eval_plus (p q : Polynomial) : eval size (plus p q) = eval size p + eval size q := by
  induction p generalizing q with
  | nil => simp [plus, zip, eval]
  | cons term p ih =>
    have := eval_take size term.2 q
    simp only [plus, zip, eval, Nat.add_eq, Nat.add_mul] at ih ⊢
    rw [ih]; omega

theorem le_larger (p q : Polynomial) :
    eval size p ≤ eval size (larger p q) ∧ eval size q ≤ eval size (larger p q) := by
  induction p generalizing q with
  | nil => simp [larger, zip, eval]
  | cons term p ih =>
    have := eval_take size term.2 q
    have := ih (take term.2 q).2
    have := Nat.mul_le_mul_right (product size term.2) (Nat.le_max_left term.1 (take term.2 q).1)
    have := Nat.mul_le_mul_right (product size term.2) (Nat.le_max_right term.1 (take term.2 q).1)
    simp only [larger, zip, eval, Nat.max] at *; omega

theorem product_insert (a b : List Size) : product size (a.foldr insert b) = product size a * product size b := by
  have (s : Size) (l : List Size) : product size (insert s l) = size s * product size l := by
    induction l <;> grind [insert, product]
  induction a <;> grind [product]

@[simp] theorem eval_scale (factor sizes q) :
    eval size (scale factor sizes q) = factor * product size sizes * eval size q := by
  induction q <;> simp_all [scale, eval, product_insert]; grind

@[simp] theorem eval_times (p q : Polynomial) : eval size (times p q) = eval size p * eval size q := by
  induction p <;> simp_all [times, eval, Nat.add_mul]

theorem le_sound {p q : Polynomial} (h : le p q) : eval size p ≤ eval size q := by
  induction p generalizing q with
  | nil => simp [eval]
  | cons term p ih =>
    simp only [le, Bool.and_eq_true, Nat.ble_eq] at h
    have := eval_take size term.2 q
    have := ih h.2
    have := Nat.mul_le_mul_right (product size term.2) h.1
    simp only [eval]; omega

end Polynomial
end Spexc
