// The card that says what a model takes and gives as a stream, or why it cannot be one.
import { openStream, PulsifyError, type Model, type PulsedModel, type StreamInput, type StreamOutput } from 'pulsify';
import type { NodeOptions } from 'pulsify/web';
import { create, find, format, formatBytes } from './dom.js';

/** A model that the page offers. */
export interface Choice {
  name: string;
  description?: string;
  model: Model;
  options: NodeOptions;
}

/** Fills the card, and returns whether the model streams. */
export function showFacts({ name, description, model, options }: Choice): boolean {
  const facts = find('#facts');
  find('#model-name').textContent = name;
  try {
    const pulsed = openStream(model, options);
    const sampleRate = options.sampleRate ?? model.sampleRate;
    const summary = [
      description,
      sampleRate && `Runs at ${format(sampleRate / 1000, 'kHz')}.`,
      `One stream holds ${formatBytes(pulsed.stateBytes)} of state.`,
    ];
    facts.replaceChildren(create('p', summary.filter(Boolean).join(' ')), tabulate(pulsed));
    pulsed.dispose();
    return true;
  } catch (error) {
    if (!(error instanceof PulsifyError)) throw error;
    facts.replaceChildren(...explain(error));
    return false;
  }
}

function tabulate({ inputs, outputs }: PulsedModel): HTMLElement {
  const cells = (side: string, { name, dims }: StreamInput) => [
    side,
    create('code', name),
    create('code', `[${dims.map((dim) => (dim < 0 ? 'T' : dim)).join(', ')}]`),
  ];
  const timing = ({ rate, latency }: StreamOutput) => [`${rate.out} per ${rate.in}`, `${+latency.toFixed(1)} frames`];
  const rows = [
    ...inputs.map((input) => [...cells('In', input), '', '']),
    ...outputs.map((output) => [...cells('Out', output), ...timing(output)]),
  ];
  return create(
    'table',
    create('tr', ...['Side', 'Name', 'Shape', 'Rate', 'Latency'].map((title) => create('th', title))),
    ...rows.map((row) => create('tr', ...row.map((cell) => create('td', cell)))),
  );
}

function explain({ blame = [], message }: PulsifyError): HTMLElement[] {
  const reasons = blame.map(({ node, op, reason }) => create('li', create('code', node), ` (${op}): ${reason}`));
  return [
    create('p', 'This model cannot stream as it is.'),
    create('ul', ...(reasons.length > 0 ? reasons : [create('li', message)])),
  ];
}
