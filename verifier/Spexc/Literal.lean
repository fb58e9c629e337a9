import Lean.Elab.Term.TermElabM
import Spexc.Language

/-!
# Reading a long program quickly

`literal% term` is `term`. Lean's elaborator takes some milliseconds for each step of a workflow, since it is ready for
implicit arguments, instances and coercions. A program has none of these: each part's type is known from its position.
-/

namespace Spexc
open Lean Elab Term

/-- Unfolds `Stmt.block`, which the kernel would otherwise do for each theorem. -/
partial def unfoldBlock : Lean.Expr → Lean.Expr
  | .app block@(.const ``Stmt.block _) (mkApp3 (.const ``List.cons _) _ first rest) =>
    if rest.isAppOf ``List.nil then first
    else mkApp3 (mkConst ``Stmt.on) (mkConst ``Ending.done) first (unfoldBlock (.app block rest))
  | term => term

/-- `type` has no variables in it. What is not plain data is left to the elaborator. -/
partial def literal (stx : Syntax) (type : Lean.Expr) : TermElabM Lean.Expr := do
  let env ← getEnv
  let usual := elabTermEnsuringType stx type
  let apply (name : Name) (operands : Array Syntax) : TermElabM Lean.Expr := do
    let some info := env.find? name | usual
    unless info.levelParams.isEmpty && info.type.getForallArity == operands.size do return ← usual
    let mut term := Lean.mkConst name
    let mut rest := info.type
    for operand in operands do
      term := .app term (← literal operand rest.bindingDomain!)
      rest := rest.bindingBody!
    return unfoldBlock term
  let named (head : Syntax) (operands : Array Syntax) : TermElabM Lean.Expr := do
    if head.isOfKind ``Parser.Term.dotIdent then apply (type.constName ++ head[1].getId) operands
    else if head.isIdent then
      let own := (← getCurrNamespace) ++ head.getId
      apply (if env.contains own then own else `Spexc ++ head.getId) operands
    else usual
  let kind := stx.getKind
  if kind == ``Parser.Term.app then named stx[0] stx[1].getArgs
  else if kind == ``«term[_]» && type.isAppOfArity ``List 1 then
    let item := type.appArg!
    stx[1].getSepArgs.foldrM (init := .app (mkConst ``List.nil [0]) item) fun head tail =>
      return mkApp3 (mkConst ``List.cons [0]) item (← literal head item) tail
  else if kind == ``Parser.Term.paren then literal stx[1] type
  else if kind == ``Parser.Term.anonymousCtor then apply (type.constName ++ `mk) stx[1].getSepArgs
  else if kind == numLitKind && type.isConstOf ``Nat then return mkRawNatLit stx.toNat
  else if let some text := stx.isStrLit? then return mkStrLit text
  else named stx #[]

syntax (name := literalTerm) "literal% " term : term

@[term_elab literalTerm] def elabLiteral : TermElab := fun stx type? => do
  let some type := type? | throwError "`literal%` needs to know its type"
  literal stx[1] (← instantiateMVars type)

/-- The value of a number, as the kernel computes it. That needs no compiled code. -/
syntax (name := kernelValue) "kernel_value% " term : term

@[term_elab kernelValue] def elabKernelValue : TermElab := fun stx _ => do
  let number ← instantiateMVars (← elabTermEnsuringType stx[1] (mkConst ``Nat))
  ofExceptKernelException (Kernel.whnf (← getEnv) {} (mkApp2 (mkConst ``Nat.add) number (mkRawNatLit 0)))

end Spexc
