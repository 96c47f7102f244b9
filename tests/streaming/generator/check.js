import { inspect } from 'node:util';
import { loadModel } from 'pulsify';
import { expectSteps, expectStreams } from '../../support/contract.js';
import { printModel } from '../../support/onnx.js';
import { withReference } from '../../support/reference.js';
import { expectAllClose, randomTensor } from '../../support/tensors.js';
import { buildGraph, planGraph } from './graph.js';

async function isRefused(bytes, options) {
  const model = await loadModel(bytes);
  try {
    model.pulsify(options).dispose();
    return false;
  } catch (error) {
    if (error.code !== 'NOT_STREAMABLE' || !error.node) throw error;
    return true;
  } finally {
    model.dispose();
  }
}

/** What cannot stream still runs whole, at one length after another. */
async function expectRuns(bytes, { axis }, length, contract) {
  const model = await loadModel(bytes);
  await withReference(bytes, async (run) => {
    for (const frames of [length, length + 1, length + 6]) {
      const dimsOf = ({ name, dims }) => dims.map((dim, i) => (i === axis[name] ? frames : Number(dim) || 1));
      const inputs = Object.fromEntries(model.inputs.map((input) => [input.name, randomTensor(dimsOf(input))]));
      const expected = await run(inputs).catch(() => undefined);
      if (expected) expectAllClose(model.run(inputs), expected, { ...contract, label: `run of ${frames}: output` });
    }
  });
  model.dispose();
}

/** 'exact', 'refused' where that is allowed, or else the error. */
async function outcomeOf(plan) {
  const { kind, bytes, options, length, shortest, hazardous } = buildGraph(plan);
  const contract = { seed: plan.seed, scale: 1 };
  const shortLengths = [
    0,
    shortest - 1,
    shortest,
    shortest + 1,
    shortest + 2 + (plan.seed % 12),
    100 - (plan.seed % 24),
  ];
  try {
    if (hazardous && (await isRefused(bytes, options))) {
      await expectRuns(bytes, options, length, contract);
      return 'refused';
    }
    if (kind === 'step')
      await expectSteps(bytes, options.state, options, { ...contract, length: 12, shortLengths: [0] });
    else await expectStreams(bytes, options, { ...contract, length, shortest, shortLengths });
    return 'exact';
  } catch (error) {
    return error;
  }
}

/** The plan without every step that its failure does not need. */
async function shrink(plan) {
  for (let index = plan.steps.length - 1; index >= 0; index--) {
    const smaller = { ...plan, steps: plan.steps.toSpliced(index, 1) };
    if (typeof (await outcomeOf(smaller)) !== 'string') return shrink(smaller);
  }
  return plan;
}

/** Checks the graph of a seed. Returns 'exact' or 'refused', or throws with the smallest graph that also fails. */
export async function checkSeed(seed) {
  const outcome = await outcomeOf(planGraph(seed));
  if (typeof outcome === 'string') return outcome;
  const plan = await shrink(planGraph(seed));
  const [{ bytes, options }, error] = [buildGraph(plan), await outcomeOf(plan)];
  const heading = `Rerun with PULSIFY_SEED=${seed} PULSIFY_GRAPHS=1. Shrunk, with ${inspect(options, { breakLength: Infinity, compact: true })}:`;
  throw new Error([error.message ?? error, heading, printModel(bytes)].join('\n'), { cause: outcome });
}
