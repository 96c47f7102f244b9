import { InvalidArgumentError, Option } from 'commander';

/** The flags that every verb with a MODEL takes, as parsed. A string among the values is the path of a .npy. */
export interface ModelFlags {
  rate?: number;
  models?: string;
  inputs?: string[];
  axis?: Record<string, number>;
  state?: Record<string, string>;
  stepwise?: boolean;
  dims?: Record<string, number[]>;
  constants?: Record<string, number | string>;
  controls?: Record<string, number | string>;
  outputs?: string[];
  pulse?: number;
}

function numberWhere(expected: string, holds: (value: number) => boolean): (text: string) => number {
  return (text) => {
    if (text.trim() === '' || !holds(Number(text))) throw new InvalidArgumentError(`'${text}' is not ${expected}.`);
    return Number(text);
  };
}

const integer = numberWhere('a whole number', Number.isSafeInteger);
const numberOrNpy = (text: string) =>
  /\.npy$/i.test(text) ? text : numberWhere('a number or a .npy file', Number.isFinite)(text);

/** Parsers of flags' values. Those of repeatable flags also get what the earlier uses gave. */
export const parse = {
  count: numberWhere('a whole number above 0', (value) => Number.isSafeInteger(value) && value > 0),
  port: numberWhere('a port', (value) => Number.isInteger(value) && value >= 0 && value < 65536),
  amount: numberWhere('a number of 0 or more', (value) => Number.isFinite(value) && value >= 0),
  repeated: (text: string, earlier: string[] = []): string[] => [...earlier, text],
  list: (text: string, earlier: string[] = []): string[] => [...earlier, ...text.split(',').map((name) => name.trim())],
  named:
    <T>(value: (text: string) => T) =>
    (text: string, earlier?: Record<string, T>): Record<string, T> => {
      const split = text.indexOf('=');
      if (split < 1) throw new InvalidArgumentError('Write it as name=value.');
      return { ...earlier, [text.slice(0, split)]: value(text.slice(split + 1)) };
    },
  shard(this: void, text: string): { index: number; count: number } {
    const [index, count] = /^(\d+)\/(\d+)$/.exec(text)?.slice(1).map(Number) ?? [0, 0];
    if (index < 1 || index > count) throw new InvalidArgumentError('Write it as i/n, with i from 1 to n.');
    return { index, count };
  },
};

export function weightsOption(): Option {
  return new Option('--models <folder>', "the folder or base URL that has the recipes' weights");
}

export function modelOptions(): Option[] {
  return [
    new Option('--rate <hz>', 'the sample rate of a model that does not know its own').argParser(parse.count),
    weightsOption(),
    new Option('--axis <input=axis>', "an input's time axis (repeatable)")
      .argParser(parse.named(integer))
      .conflicts(['state', 'stepwise']),
    new Option('--stepwise', 'the model is one step, with its state as inputs and outputs'),
    new Option('--state <input=output>', 'a state input and the output that feeds it (repeatable)').argParser(
      parse.named(String),
    ),
    new Option('--dims <input=1,-1,80>', "an input's dims, with -1 for time (repeatable)").argParser(
      parse.named((text) => text.split(',').map(integer)),
    ),
    new Option('--constants <input=value>', 'an input that never changes: a number or a .npy (repeatable)').argParser(
      parse.named(numberOrNpy),
    ),
    new Option('--controls <input=value>', 'an input that may change, and its first value (repeatable)').argParser(
      parse.named(numberOrNpy),
    ),
    new Option('--inputs <names>', 'cut the graph: these inner tensors become its inputs').argParser(parse.list),
    new Option('--outputs <names>', 'keep only these outputs').argParser(parse.list),
    new Option('--pulse <frames>', 'the frames a push to tune for').argParser(parse.count),
  ];
}
