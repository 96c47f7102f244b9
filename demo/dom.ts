/** An element that index.html is known to have. */
export function find<Type extends HTMLElement = HTMLElement>(selector: string): Type {
  return document.querySelector<Type>(selector)!;
}

/** A new element. Strings become text, never markup, since they may come from a user's file. */
export function create<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/** A quantity to three figures, with its unit. */
export function format(value: number, unit: string): string {
  return `${value.toLocaleString('en', { maximumSignificantDigits: 3 })} ${unit}`;
}

/** A size in kB or MB. */
export function formatBytes(bytes: number): string {
  return bytes < 1e6 ? format(bytes / 1e3, 'kB') : format(bytes / 1e6, 'MB');
}

/** Says what the page is busy with. */
export function showStatus(text = ''): void {
  find('#status').textContent = text;
}

/** Runs what the user asked for, and shows why if it fails. */
export function attempt(action: () => Promise<unknown>): void {
  find('#problem').textContent = '';
  action().catch(showProblem);
}

/** Whether an error only says that a later request took over. */
export function isAbort(error: unknown): boolean {
  return (error as Error).name === 'AbortError';
}

/** Shows an error, unless it is only an abort. */
export function showProblem(error: Error): void {
  if (isAbort(error)) return;
  showStatus();
  find('#problem').textContent = error.message;
}
