// The services word a remedy for the command line. Here it names the page's own control.

const CONTROLS = [
  [/--data( [\w-]+=\S*[^\s.,])?/g, "“Add a data set or a model”"],
  [/--max-calls/g, "“Model calls, at most”"],
  [/--max-cost/g, "“Budget, in US dollars”"],
  [/--model( openai\/NAME| ollama_chat\/NAME)?/g, "“Model”"],
  [/--instructions/g, "“Instructions”"],
  [/--compute/g, "“Minutes of compute”"],
  [/--claim/g, "“Only these claims”"],
  [/--no-gpu/g, "“Run on a GPU” off"],
  [/--gpu/g, "“Run on a GPU”"],
  [/--offline/g, "“Offline”"],
  [/--allow-unchecked/g, "“With no working sandbox, write code that is never run”"],
  [/--reference/g, "the command line"],
  [/--api-base( http\S*[^\s.,])?/g, "the server's address for the model"],
  [/`paperlathe (reproduce|resume|fork|change)\b[^`]*`/g, (_, name) => `“${capitalised(name)}”`],
  [/`paperlathe read\b[^`]*`/g, "the Source tab"],
  [/`paperlathe events\b[^`]*`/g, "the Progress tab"],
  [/`paperlathe jobs`/g, "The Jobs page"],
  [/`paperlathe (run|check)\b[^`]*`/g, "a new job"],
  [/`paperlathe doctor`/g, "The operator's check of the machine"],
  [/`url`/g, "The link"],
  [/`(file|repository)`/g, "$1"],
];

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export const inPageTerms = (message) =>
  CONTROLS.reduce((text, [flag, control]) => text.replace(flag, control), message);

/** The same for the remedies in HTML that the gateway rendered. */
export function reword(elements) {
  for (const element of elements) {
    for (const code of element.querySelectorAll("code")) {
      if (code.textContent.startsWith("paperlathe ")) code.replaceWith(`\`${code.textContent}\``);
    }
    element.normalize();
    for (const node of element.childNodes) {
      if (node instanceof Text) node.data = inPageTerms(node.data);
    }
  }
}
