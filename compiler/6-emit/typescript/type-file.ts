import { builders } from "prettier/doc";
import type { Project } from "ts-morph";
import type { NamedTypes } from "../../3-ir/type-notation.js";
import type { TypeFile } from "../../3-ir/workflow.js";
import type { Layout } from "../layout.js";
import { TypedModule } from "./file.js";
import { writeModule, type EmittedModule } from "./module.js";
import { schemaOf, typeText } from "./types.js";

const { hardline, join } = builders;

/** The module of a file of types. It declares them all at once, so its bytes do not depend on which are used. */
export class TypeModule extends TypedModule {
  readonly types: NamedTypes;
  override readonly exportsSchemas: boolean = true;

  constructor(typeFile: TypeFile, layout: Layout) {
    super(typeFile, layout);
    this.types = typeFile.types;
    const declared = [...this.types.values()].filter(({ kind }) => kind === "record" || kind === "enum");
    // The author's names are claimed first.
    for (const type of declared) typeText(this, type);
    for (const type of declared) schemaOf(this, type);
  }

  homeOf(): undefined {
    return undefined;
  }
}

export function emitTypeModule(project: Project, file: TypeModule): EmittedModule {
  const { types, schemas } = file.declarations;
  const [exportName = ""] = schemas.keys();
  const body = join(
    [hardline, hardline],
    Array.from(schemas.values(), (doc) => ["export ", doc]),
  );
  return writeModule(project, file, { exportName, declarations: [...types.values()], body });
}
