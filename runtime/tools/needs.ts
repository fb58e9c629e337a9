import type { Need } from "./define.js";

/** An environment variable, such as a service's key. */
export function variable(name: string): Need {
  return {
    label: `\`${name}\``,
    check({ options }) {
      if (!options.env[name]) throw new Error(`${name} is not set (export it, or put it in .env)`);
    },
  };
}

/** A sandbox with this program in it. `debianPackage` is what brings the program. */
export function program(name: string, debianPackage: string = name): Need {
  return {
    label: `a sandbox with \`${name}\``,
    async check(context) {
      const sandbox = await context.sandbox();
      if (await sandbox.which(name)) return;
      const fix =
        sandbox.kind === "docker"
          ? "name an image that has it in config.sandbox.image"
          : `sudo apt install ${debianPackage}`;
      throw new Error(`the sandbox has no ${name} (${fix})`);
    },
  };
}
