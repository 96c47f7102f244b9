import { PulsifyError } from 'pulsify';

/** Expects `action` to throw, or to reject with, a PulsifyError of this code whose message has each of `words`. */
export async function expectError(action, code, ...words) {
  const error = await (async () => action())().then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(PulsifyError);
  expect(`${error.code}: ${error.message}`).toMatch(new RegExp(`^${code}: `));
  for (const word of words) expect(error.message).toMatch(word);
  return error;
}
