import { builders } from "prettier/doc";
import type { NamedTypes } from "../../3-ir/type-notation.js";
import type { TypeFile } from "../../3-ir/workflow.js";
import type { Layout } from "../layout.js";
import { TypedModule } from "./file.js";
import { writeModule, type EmittedModule } from "./module.js";
import { schemaOf, spellingOf } from "./types.js";

const { hardline, join } = builders;

/** The module of a file of types. It declares them all at once, so its bytes do not depend on which are used. */
export class TypeModule extends TypedModule {
  readonly types: NamedTypes;

  constructor(typeFile: TypeFile, layout: Layout) {
    super(typeFile, layout);
    this.types = typeFile.types;
    // The author's names are claimed first.
    for (const name of this.types.keys()) this.identifiers.claim(name, `type ${name}`);
    for (const type of this.types.values()) if (spellingOf(type).keepsName) schemaOf(this, type);
  }

  homeOf(): undefined {
    return undefined;
  }
}

export function emitTypeModule(file: TypeModule): EmittedModule {
  const [exportName = ""] = file.declarations.keys();
  const body = join(
    [hardline, hardline],
    Array.from(file.declarations.values(), (doc) => ["export ", doc]),
  );
  return writeModule(file, { exportName, body });
}
