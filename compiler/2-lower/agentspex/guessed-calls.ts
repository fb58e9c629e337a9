// A `set_variable` value such as `mean({{x}})` is an expression if `mean` is listed here, and text if it is not.
// Never add a name: that would change what existing programs mean. Newer functions are for the places that always
// hold an expression, such as conditions.

export const GUESSED_FUNCTIONS: readonly string[] = words(`
  abs all any bool chunks dict enumerate findAll float int len list
  max min range replaceAll reversed round set str zip sorted unique
  sum json.dumps json.loads isNonEmptyString isQuoteFrom isValidJson
  isValidFilePath isValidUrl isValidBibtex matches
`);

export const GUESSED_METHODS: readonly string[] = words(`
  get items keys values endswith join lower lstrip replace rstrip
  split splitlines startswith strip upper
`);

/** In an argument of one of these, `{{a}}-{{b}}` may be text. In any other call it is arithmetic. */
export const TAKING_JOINED_TEXT: readonly string[] = words(`
  str get replace startswith endswith matches isNonEmptyString
  isQuoteFrom isValidJson isValidFilePath isValidUrl isValidBibtex
`);

function words(text: string): string[] {
  return text.trim().split(/\s+/);
}
