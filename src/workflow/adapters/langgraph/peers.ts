import { codeOf, messageOf, UserError } from "../../../support/UserError.js";

// Static imports would fail before any code of ours could say what to install.
export const [langgraph, langchainTools, langchainMessages] = await Promise.all([
  import("@langchain/langgraph"),
  import("@langchain/core/tools"),
  import("@langchain/core/messages"),
]).catch((error: unknown) => {
  if (!codeOf(error)?.endsWith("MODULE_NOT_FOUND")) throw error;
  throw new UserError(
    `tableread/langgraph needs LangGraph. Install it: npm install @langchain/langgraph @langchain/core\n${messageOf(error)}`,
    { cause: error },
  );
});
