/** Every adapter in test/providers/sdks. */
export const SDKS = Object.values(import.meta.glob("../providers/sdks/*.ts", { eager: true })).flatMap((module) =>
  Object.values(module),
);
