const TOKEN =
  /#.*|\d*[<>]+&?\s*[^\s;&|()]+|[\n;&|()]|(?:\$\{\{.*?\}\}|"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;&|()<>"'\\])+/g;
const KEYWORD = /^(?:\w+=.*|if|then|else|elif|do|while|until|time|exec|!|\{)$/s;

/** The commands of a shell script, each as its words. Nothing is expanded, and nothing is run. */
export function shellWords(script: string): string[][] {
  const commands: string[][] = [[]];
  for (const [token] of script.replace(/\r\n?/g, "\n").replaceAll("\\\n", " ").matchAll(TOKEN)) {
    const command = commands.at(-1) ?? [];
    if (/^[\n;&|()]$/.test(token)) commands.push([]);
    else if (!/^(?:#|\d*[<>])/.test(token) && (command.length > 0 || !KEYWORD.test(token)))
      command.push(token.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
  }
  return commands.filter((words) => words.length > 0);
}
