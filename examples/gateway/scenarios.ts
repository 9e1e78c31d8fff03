import type { ApiScenario, ScenarioContext } from "tableread";

const bearer = (token: string) => ({ headers: { authorization: `Bearer ${token}` } });

async function logIn({ http, check, adminKey, skip }: ScenarioContext) {
  const { status, json } = await http.post("/admin/login", { key: adminKey ?? skip("Pass --admin-key.") });
  check.equal("the admin key logs in", status, 200);
  return bearer(json.token);
}

export const adminLogin: ApiScenario = async (context) => {
  const { http, check } = context;
  const admin = await logIn(context);
  check.equal("a wrong key does not", (await http.post("/admin/login", { key: "not-the-key" })).status, 401);
  check.equal("the accounts need a login", (await http.get("/admin/accounts")).status, 401);
  check.equal("and are listed with one", (await http.get("/admin/accounts", admin)).json, ["default"]);
};

export const configChange: ApiScenario = async (context) => {
  const { http, check, key = "" } = context;
  const admin = await logIn(context);
  await http.put("/admin/models/large", { openai: "gpt-5" }, admin);
  const { text } = await http.get("/v1/models", bearer(key));
  check("a new model is listed at once", text.includes('"large"'), text);
  check.equal("and can be removed", (await http.delete("/admin/models/large", admin)).status, 200);
};

export const accounts: ApiScenario = async (context) => {
  const { http, check } = context;
  const admin = await logIn(context);
  const key = "a-guest-key-for-this-test";
  await http.put("/admin/accounts/guest", { key }, admin);
  check.equal("a new account's key works", (await http.get("/v1/models", bearer(key))).status, 200);
  await http.delete("/admin/accounts/guest", admin);
  check.equal("a deleted account's key does not", (await http.get("/v1/models", bearer(key))).status, 401);
};
