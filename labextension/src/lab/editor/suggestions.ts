/** What the suite's JSON Schema allows at a place. */

import type { Level, Mapping } from "./place";

export interface Schema {
  $defs?: Record<string, Schema>;
  $ref?: string;
  anyOf?: Schema[];
  oneOf?: Schema[];
  type?: string;
  const?: unknown;
  enum?: unknown[];
  description?: string;
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
}

export interface Suggestion {
  label: string;
  text: string;
  description: string;
}

export function suggestions(root: Schema, levels: Level[]): Suggestion[] {
  const forms = (schema?: Schema | boolean): Schema[] => {
    if (typeof schema !== "object") return [];
    if (schema.$ref) return forms(root.$defs?.[schema.$ref.replace("#/$defs/", "")]);
    return (schema.anyOf ?? schema.oneOf)?.flatMap(forms) ?? [schema];
  };
  let here = [root];
  for (const [depth, level] of levels.entries()) {
    if (level.kind === "list") {
      here = here.flatMap((schema) => forms(schema.items));
    } else if (level.key === undefined) {
      const items = here.flatMap((schema) => forms(schema.items));
      if (!items.length || here.some((schema) => schema.properties)) return keys(here, level, depth === 0);
      return keys(items, level, false).map((each) => ({ ...each, text: `- ${each.text}` }));
    } else {
      const key = level.key;
      const models = key === "type" ? here : ofType(here, level);
      here = models.flatMap((schema) => forms(schema.properties?.[key] ?? schema.additionalProperties));
    }
  }
  return here.flatMap(values);
}

/** Of several kinds of check, the one that the mapping names. */
function ofType(models: Schema[], mapping: Mapping): Schema[] {
  const named = mapping.entries.get("type")?.match(/\w+/)?.[0];
  return models.filter((model) => [undefined, named].includes(model.properties?.type?.const as string));
}

function keys(models: Schema[], mapping: Mapping, top: boolean): Suggestion[] {
  const types = models.flatMap((model) => values(model.properties?.type ?? {}));
  if (types.length && !mapping.entries.has("type")) {
    return types.map((each) => ({ ...each, label: `type: ${each.label}`, text: `type: ${each.text}` }));
  }
  return ofType(models, mapping)
    .flatMap((model) => Object.entries(model.properties ?? {}))
    .filter(([key]) => !mapping.entries.has(key) && !(top && key === "id")) // The first line holds the id.
    .map(([key, { description = "" }]) => ({ label: key, text: `${key}: `, description }));
}

function values(schema: Schema): Suggestion[] {
  const allowed = schema.type === "boolean" ? [true, false] : (schema.enum ?? [schema.const]);
  const description = schema.const === undefined ? "" : (schema.description ?? "");
  return allowed
    .filter((value) => value !== undefined)
    .map((value) => ({ label: String(value), text: String(value), description }));
}
