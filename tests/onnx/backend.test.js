// Every conformance case of the onnx package passes, but for those listed here, which must fail as listed.
import { backendCases, runCase } from './backend.js';

const REFUSED = { code: 'UNSUPPORTED' };
const DIFFERS = { message: expect.stringMatching(/^'y' has/) };

const FAILURES = [
  [/^(adagrad|adam|momentum|nesterov_momentum|gradient_of)/, REFUSED, 'training is left out'],
  [/^training_dropout(_default)?(_mask)?$/, REFUSED, 'training is left out'],
  [/^(ai_onnx_ml|tfidfvectorizer)/, REFUSED, 'classic machine learning is left out'],
  [/^image_decoder/, REFUSED, 'image decoding is left out'],
  [/^dequantizepacked/, REFUSED, 'packed formats are left out'],
  [
    /^(flexattention|groupedmatmul|linear_attention|logcumsumexp|(un)?pack)(?!.*_expanded)/,
    REFUSED,
    'only its expansion runs',
  ],
  [/^bernoulli/, DIFFERS, 'it expects the random draws of NumPy'],
  [/^dft(_axis)?(_opset19)?$/, DIFFERS, 'rounding: a bin of 0 is off by 1.3e-5, beside bins in the hundreds'],
  [
    /^averagepool_3d.*pad_is_1_ceil_mode_is_True/,
    DIFFERS,
    'it counts the overhang as padding, and onnxruntime does not',
  ],
];

const cases = backendCases();
const failureOf = ({ name }) => FAILURES.find(([pattern]) => pattern.test(name));

test('at least 1,950 of 2,104 cases are to pass', () => {
  expect(cases).toHaveLength(2104);
  expect(cases.filter((entry) => !failureOf(entry)).length).toBeGreaterThanOrEqual(1950);
});

for (const entry of cases) {
  const [, failure, reason] = failureOf(entry) ?? [];
  if (failure) test(`${entry.name} fails: ${reason}`, () => expect(runCase(entry)).rejects.toMatchObject(failure));
  else test(entry.name, () => runCase(entry));
}
