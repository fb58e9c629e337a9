import Lean.Elab.Command
import Lean.Elab.Tactic.Basic
import Lean.Meta.Eqns

/-!
# Running the checkers quickly

Lean compiles a recursive definition to a form that the kernel evaluates slowly. `derive_direct f` defines a copy of `f`
that calls recursors directly, and proves the two equal. The kernel checks that proof, so nothing here is trusted.
-/

namespace Spexc.Direct
open Lean Meta Elab

def copyOf (f : Name) : Name := `Spexc.Direct ++ f

def proofOf (f : Name) : Name := copyOf f ++ `eq

/-- Only a constructor that is written out is reduced, so that a `force` still evaluates its argument. -/
def unfoldHead (e : Lean.Expr) : MetaM (Option Lean.Expr) := do
  let env ← getEnv
  let args := e.getAppArgs
  let .const name levels := e.getAppFn | return none
  match ← getConstInfo name with
  | .recInfo info =>
    let some major := args[info.getMajorIdx]? | return none
    let some rule := info.rules.find? (major.isAppOf ·.ctor) | return none
    let fields := major.getAppArgs.extract (major.getAppNumArgs - rule.nfields)
    let rhs := rule.rhs.instantiateLevelParams info.levelParams levels
    return rhs.beta (args.extract 0 info.getFirstIndexIdx ++ fields ++ args.extract (info.getMajorIdx + 1))
  | info@(.defnInfo _) =>
    if let some field := env.getProjectionFnInfo? name then
      if field.fromClass then return ← unfoldProjInst? e
    unless env.isProjectionFn name || isMatcherCore env name || isCasesOnRecursor env name || isSparseCasesOn env name ||
      [``cond, ``ite, ``dite, ``Decidable.decide, ``Bool.and, ``Bool.or, ``Bool.not].contains name do return none
    return (← instantiateValueLevelParams info levels).beta args
  | _ => return none

/-- The same term by definition, without its matchers, instances and `let`s. -/
def unfolded (e : Lean.Expr) : MetaM Lean.Expr :=
  Meta.transform e (skipConstInApp := true) (pre := fun e => do
    if ← isProof e <||> isType e then return .done e
    if let .letE _ _ value body _ := e.getAppFn then return .visit (mkAppN (body.instantiate1 value) e.getAppArgs)
    if let .mdata _ inner := e.getAppFn then return .visit (mkAppN inner e.getAppArgs)
    if e.isHeadBetaTarget then return .visit e.headBeta
    return (← unfoldHead e).elim .continue .visit)

/-- A recursor's type mentions its argument even where it does not depend on it, and `congr` refuses that. -/
def plainlyTyped (f : Lean.Expr) : MetaM Lean.Expr := do mkExpectedTypeHint f (← Core.betaReduce (← inferType f))

/-- The term with the direct copies of the functions in it, and the proof that the two are equal. -/
def withCopies (start : Lean.Expr) : MetaM (Lean.Expr × Lean.Expr) := do
  let env ← getEnv
  let found ← IO.mkRef (#[] : Array Lean.Expr)
  start.forEach fun e => do
    if e.isConst && env.contains (proofOf e.constName) then found.modify (·.push e)
  (← found.get).foldlM (init := (start, ← mkEqRefl start)) fun (e, proof) f => do
    let context ← withLocalDeclD `f (← inferType f) fun x => mkLambdaFVars #[x] (e.replace fun e => if e == f then x else none)
    -- A proof in the term may be about `f` itself.
    unless ← isTypeCorrect context do return (e, proof)
    let step ← mkCongrArg (← plainlyTyped context) (.const (proofOf f.constName) f.constLevels!)
    return (context.beta #[.const (copyOf f.constName) f.constLevels!], ← mkEqTrans proof step)

def funext (xs : Array Lean.Expr) (proof : Lean.Expr) : MetaM Lean.Expr :=
  xs.foldrM (init := proof) fun x proof => do mkFunExt (← mkLambdaFVars #[x] proof)

/-- A function that recurses on its argument at `position` as one call of the recursor, and the proof that it is that. -/
def asRecursor (f : Lean.Expr) (position : Nat) : MetaM (Lean.Expr × Lean.Expr) := do
  let some name ← getUnfoldEqnFor? f.constName | throwError "{f} has no equation"
  let equation := Lean.mkConst name f.constLevels!
  forallTelescope (← inferType equation) fun xs statement => do
    let isFixed (count : Nat) :=
      ((statement.appArg!.replace fun e => if e == mkAppN f (xs.extract 0 count) then mkNatLit 0 else none).find? (· == f)).isNone
    let count := ((List.range (position + 1)).filter isFixed).getLastD 0
    let varying (args : Array Lean.Expr) := args.extract count position ++ args.extract (position + 1)
    let major := xs[position]!
    let type ← whnf (← inferType major)
    let recursor (motive : Lean.Expr) (minor : Lean.Expr → Array Lean.Expr → Array Lean.Expr → MetaM Lean.Expr) := do
      let level ← getLevel (motive.beta #[major])
      let head := mkAppN (.const (mkRecName type.getAppFn.constName) (level :: type.getAppFn.constLevels!)) (type.getAppArgs.push motive)
      let constructors := (← getConstInfoInduct type.getAppFn.constName).ctors
      constructors.foldlM (init := head) fun partly constructor => do
        let { numFields, .. } ← getConstInfoCtor constructor
        forallBoundedTelescope (← whnfD (← inferType partly)).bindingDomain! numFields fun fields rest => do
          let recursive ← fields.filterM fun field => do isDefEq (← inferType field) type
          forallBoundedTelescope rest recursive.size fun results _ => do
            let whole := mkAppN (.const constructor type.getAppFn.constLevels!) (type.getAppArgs ++ fields)
            return partly.app (← mkLambdaFVars (fields ++ results) (← minor whole recursive results))
    let onMajor (e : Lean.Expr) := do mkLambdaFVars #[major] (← mkLambdaFVars (varying xs) e)
    let slow ← onMajor (mkAppN f xs)
    let body ← onMajor statement.appArg!
    let unfolds ← mkLambdaFVars #[major] (← funext (varying xs) (mkAppN equation xs))
    let direct ← recursor (← mkLambdaFVars #[major] (← inferType (slow.beta #[major]))) fun whole recursive results => do
      Meta.transform (← unfolded (body.beta #[whole])) (skipConstInApp := true) (post := fun e => do
        let some index := e.getAppArgs[position]?.bind recursive.idxOf? | return .done e
        return .done (if e.getAppFn == f then mkAppN results[index]! (varying e.getAppArgs) else e))
    let motive ← mkLambdaFVars #[major] (← mkEq (slow.beta #[major]) (direct.app major))
    let same ← recursor motive fun whole _ results => do
      let { cidx, numParams, .. } ← getConstInfoCtor whole.getAppFn.constName
      let minor := direct.getAppArgs[numParams + 1 + cidx]!.beta (whole.getAppArgs.extract numParams)
      let proof ← results.foldlM mkCongr (← mkEqRefl (← plainlyTyped minor))
      let middle := (← inferType proof).appFn!.appArg!
      let first ← mkExpectedTypeHint (unfolds.beta #[whole]) (← mkEq (slow.beta #[whole]) middle)
      mkEqTrans first proof
    let applied ← (varying xs).foldlM mkCongrFun (same.app major)
    let value := mkAppN (direct.app major) (varying xs)
    return (← mkLambdaFVars xs value, ← funext xs (← mkExpectedTypeHint applied (← mkEq (mkAppN f xs) value)))

/-- Copies `name` after the functions that it calls. The kernel has its own ways with numbers and strings. -/
partial def derive (name : Name) : StateT NameSet MetaM Unit := do
  if (← get).contains name || ![`Spexc, `List, `Option].contains name.getRoot then return
  modify (·.insert name)
  let .defnInfo info ← getConstInfo name | return
  if ← isTypeFormerType info.type then return
  let f := Lean.mkConst name (info.levelParams.map .param)
  let (value, first) ← match ← getStructuralRecArgPos? name with
    | some position => asRecursor f position
    | none => pure (← unfolded info.value, ← mkEqRefl f)
  value.getUsedConstants.forM derive
  let (value, second) ← withCopies value
  let levelParams := info.levelParams
  addDecl (.defnDecl { info with name := copyOf name, all := [copyOf name], value })
  let copy := Lean.mkConst (copyOf name) f.constLevels!
  addDecl (.thmDecl { name := proofOf name, levelParams, type := ← mkEq f copy, value := ← mkEqTrans first second })

syntax (name := deriveDirect) "derive_direct " ident+ : command

@[command_elab deriveDirect] def elabDeriveDirect : Command.CommandElab := fun stx => Command.liftTermElabM do
  (stx[1].getArgs.forM fun name => derive (`Spexc ++ name.getId)).run' {}

/-- Puts the direct copies in the goal. -/
syntax (name := useDirect) "use_direct" : tactic

@[tactic useDirect] def elabUseDirect : Tactic.Tactic := fun _ => Tactic.liftMetaTactic fun goal => do
  let (target, proof) ← withCopies (← instantiateMVars (← goal.getType))
  let rest ← mkFreshExprSyntheticOpaqueMVar target
  goal.assign (← mkEqMPR proof rest)
  return [rest.mvarId!]

end Spexc.Direct
