import type { ReactNode } from "react";
import type { ShownRequest } from "../../toolchain/studio/try/protocol.js";
import { costOf, countOf, Passage } from "../runs/parts.js";

export function Request({ request }: { request: ShownRequest }): ReactNode {
  const { model, host, settings, messages, tools, outputSchema, inputTokens, usd } = request;
  const price = usd ? `, ${costOf({ inputTokens, outputTokens: 0, usd: usd.input })}` : "";
  const given = Object.entries(settings).map(([name, value]) => ` · ${name} ${JSON.stringify(value)}`);
  return (
    <>
      <p className="hint">
        {model} at {host} · about {countOf(inputTokens)} input tokens{price}
        {given}
      </p>
      {messages.map(({ role, text, attachments, calls }, index) => {
        const files = attachments.map(({ name }) => `[attached: ${name}]\n`);
        const made = calls.map((call) => `\n[calls ${call.name} with ${call.arguments}]`);
        const passage = <Passage key={index} label={role} text={[...files, text, ...made].join("")} />;
        return role === "system" ? (
          <details key={index}>
            <summary>System prompt</summary>
            {passage}
          </details>
        ) : (
          passage
        );
      })}
      {tools.length > 0 && <Folded title={`Tools (${tools.length})`} value={tools} />}
      {outputSchema && <Folded title="Output schema" value={outputSchema} />}
    </>
  );
}

function Folded({ title, value }: { title: string; value: unknown }): ReactNode {
  return (
    <details>
      <summary>{title}</summary>
      <Passage label="JSON" kind="data" text={JSON.stringify(value, null, 2)} />
    </details>
  );
}
