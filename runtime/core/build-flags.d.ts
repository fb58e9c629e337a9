// oxlint-disable no-var -- Only `var` declares a property of `globalThis`.
// The bundler defines each flag as true for a program that does not use the feature, and so drops the code that it
// guards. That works only if the guard is written out, as `globalThis.SPEXC_NO_TOOLS`, beside that code.

/** No model is offered a tool. */
declare var SPEXC_NO_TOOLS: boolean | undefined;
/** There is no cache plan and no tool loop, so one run sends no prefix twice. */
declare var SPEXC_NO_CACHE: boolean | undefined;
/** There is no `for_each`. */
declare var SPEXC_NO_LOOPS: boolean | undefined;
/** No loop has `failures`. */
declare var SPEXC_NO_FAILURES: boolean | undefined;
/** No step has `output`. */
declare var SPEXC_NO_TYPED_REPLIES: boolean | undefined;
/** No value is checked against a schema. */
declare var SPEXC_NO_SCHEMAS: boolean | undefined;
/** All types are made with `z`, which every provider takes as they are. */
declare var SPEXC_NO_RICH_TYPES: boolean | undefined;
/** Only `--model` or the environment could send a call to Anthropic's Messages. */
declare var SPEXC_NO_MESSAGES: boolean | undefined;
/** Only `--batch` could send a call in a batch. */
declare var SPEXC_NO_PROVIDER_BATCHES: boolean | undefined;
/** There is no `file` type and no `attach`. */
declare var SPEXC_NO_FILES: boolean | undefined;
/** There is no `wait`, `now()` or `today()`, and no `input` with `output` or `timeout`. */
declare var SPEXC_NO_WAITS: boolean | undefined;
/** There is no `input` step, no tool and no wait, so no result is an answer. */
declare var SPEXC_NO_QUESTIONS: boolean | undefined;
/** No call is `isolated`. */
declare var SPEXC_NO_CHILDREN: boolean | undefined;
/** There is no `attach`. */
declare var SPEXC_NO_ATTACHMENTS: boolean | undefined;
/** No flow of untrusted text is left unguarded, however a run is started. */
declare var SPEXC_NO_LABELS: boolean | undefined;

/** A hash of spexc's own source, which the package's build fills in. */
declare var SPEXC_BUILD: string | undefined;
