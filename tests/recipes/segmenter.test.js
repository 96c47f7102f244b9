import { createSegmenter } from 'pulsify/recipes';
import { failure } from '../pipeline/support.js';
import { createRandom } from '../support/random.js';

// A frame is 10 samples and 0.1 s, and each sample's value is its position.
const BASE = { sampleRate: 100, hop: 10, preRoll: 0, postRoll: 0, minSpeech: 0, minSilence: 0.2 };
const LEVELS = { '#': 0.9, '~': 0.4, '.': 0.1, '?': NaN };
const NOTHING = new Float32Array(0);
const ramp = (from, to) => Float32Array.from({ length: to - from }, (_, index) => from + index);
const levels = (picture) => Float32Array.from(picture, (mark) => LEVELS[mark]);

/** The utterances as [start, end], once their events are seen to pair up and to carry the right audio. */
function spansOf(events) {
  const ends = events.filter(({ type }) => type === 'end');
  expect(events).toEqual(
    ends.flatMap(({ start, end }) => [
      { type: 'start', start },
      { type: 'end', start, end, audio: ramp(start, end) },
    ]),
  );
  return ends.map(({ start, end }) => [start, end]);
}

function segment(picture, options, length = picture.length * 10) {
  const segmenter = createSegmenter({ ...BASE, ...options });
  return spansOf([...segmenter.push(ramp(0, length), levels(picture)), ...segmenter.flush()]);
}

// prettier-ignore
test.each([
  ['finds nothing in silence', '..~~..', {}, []],
  ['holds speech between the two thresholds', '~~#~~~#~...', {}, [[20, 80]]],
  ['bridges a short pause', '.##.##..##..', {}, [[10, 60], [80, 100]]],
  ['keeps audio before and after', '....##...', { preRoll: 0.25, postRoll: 0.15 }, [[15, 75]]],
  ['never lets utterances overlap', '.#..#..', { preRoll: 0.5, postRoll: 0.1 }, [[0, 30], [30, 60]]],
  ['ignores a click', '.#...###..', { minSpeech: 0.2 }, [[50, 80]]],
  ['cuts a long utterance, and loses nothing', '.########..', { maxUtterance: 0.35 }, [[10, 45], [45, 80], [80, 90]]],
  ['starts nothing where a cut falls in a pause', '###....', { maxUtterance: 0.35, minSilence: 1 }, [[0, 30]]],
  ['ends an open utterance at flush', '..###', {}, [[20, 50]]],
  ['leaves out a pause that flush interrupts', '..##.', {}, [[20, 40]]],
  ['takes NaN for silence', '##???#', {}, [[0, 20], [50, 60]]],
])('%s', (_, picture, options, expected) => {
  expect(segment(picture, options)).toEqual(expected);
});

test('ends with the audio where the last frame was padded', () => {
  expect(segment('.###', {}, 34)).toEqual([[10, 34]]);
});

test('does not drift when a hop is no whole number of samples', () => {
  expect(segment(`${'.'.repeat(1000)}##..`, { sampleRate: 44100, hop: undefined, minSilence: 0.05 }, 1416845)).toEqual([
    [1411200, 1414022],
  ]);
});

test('reports each event in the push that decides it', () => {
  const segmenter = createSegmenter(BASE);
  const types = [...'.##..'].map((mark, i) => segmenter.push(ramp(10 * i, 10 * i + 10), levels(mark))[0]?.type);
  expect(types).toEqual([undefined, 'start', undefined, undefined, 'end']);
});

test('gives the same events however audio and probabilities are cut, and again after flush or reset', () => {
  const random = createRandom();
  const picture = Array.from({ length: 300 }, () => random.pick(['#', '~', '.']).repeat(random.integer(1, 6))).join('');
  const options = { preRoll: 0.33, postRoll: 0.12, minSpeech: 0.2, maxUtterance: 1.57 };
  const expected = segment(picture, options);
  expect(expected.length).toBeGreaterThan(30);

  const segmenter = createSegmenter({ ...BASE, ...options });
  segmenter.push(ramp(0, 50), levels('####'));
  segmenter.reset();
  for (const mostSamples of [5, 40, 400]) {
    const events = [];
    for (let sample = 0, frame = 0; sample < 10 * picture.length || frame < picture.length;) {
      const audio = ramp(sample, (sample = Math.min(sample + random.integer(0, mostSamples), 10 * picture.length)));
      events.push(...segmenter.push(audio, NOTHING));
      events.push(...segmenter.push(NOTHING, levels(picture.slice(frame, (frame += random.integer(0, 4))))));
    }
    expect(spansOf([...events, ...segmenter.flush()])).toEqual(expected);
  }
});

test.each([
  [{ sampleRate: undefined }, /sampleRate/],
  [{ threshold: 50 }, /threshold must be from 0 to 1/],
  [{ endThreshold: 0.9 }, /endThreshold/],
  [{ minSilence: -1 }, /minSilence/],
  [{ preRoll: 1, maxUtterance: 0.5 }, /maxUtterance/],
])('refuses %j', (options, message) => {
  expect(() => createSegmenter({ ...BASE, ...options })).toThrow(failure('INVALID_INPUT', message));
});
