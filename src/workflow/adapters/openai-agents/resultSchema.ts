import { Ajv } from "ajv";
import { isObject } from "../../../support/json.js";
import type { StandardSchema } from "../../tools/StandardSchema.js";

/** The SDK writes an optional key as required and nullable, but lets a result leave it out. */
function withOptionalKeys(key: string, node: unknown): unknown {
  if (key === "$schema") return undefined;
  if (!isObject(node) || !Array.isArray(node.required) || !isObject(node.properties)) return node;
  const { properties } = node;
  return { ...node, required: node.required.filter((name: string) => !isNullable(properties[name])) };
}

function isNullable(schema: unknown): boolean {
  if (!isObject(schema)) return false;
  return [schema.type].flat().includes("null") || (Array.isArray(schema.anyOf) && schema.anyOf.some(isNullable));
}

/** A built tool shows its outputSchema as JSON Schema alone. The SDK checks real results itself, by the original. */
export function resultSchemaFor(outputSchema: object, ranForReal: () => boolean): StandardSchema {
  return {
    "~standard": {
      validate(value) {
        if (ranForReal()) return { value };
        const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, allErrors: true });
        if (ajv.validate(JSON.parse(JSON.stringify(outputSchema), withOptionalKeys), value)) return { value };
        const issues = (ajv.errors ?? []).map(({ message = "is not valid", instancePath }) => ({
          message,
          path: instancePath.split("/").slice(1),
        }));
        return { issues };
      },
    },
  };
}
