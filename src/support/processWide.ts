/** One value for the whole process, even where a test runner or a loader has made a second copy of this package. */
export function processWide<Value>(name: string, create: () => Value): Value {
  const key = Symbol.for(`tableread.${name}`);
  if (!Reflect.has(globalThis, key)) Reflect.set(globalThis, key, create());
  return Reflect.get(globalThis, key);
}
