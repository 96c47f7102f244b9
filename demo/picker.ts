import type { RecipeName } from 'pulsify/recipes';
import { chooseRecipe, labelOf, type Preset } from './choices.js';
import { attempt, find } from './dom.js';
import { showFacts, type Choice } from './facts.js';
import type { Player } from './player.js';

const ENHANCERS: RecipeName[] = ['denoise', 'gtcrn', 'dtln', 'deepfilternet3'];
const OWN = 'own';

/** The menu of models, which always names the one that plays, and the card, which describes the latest asked for. */
export class Picker {
  readonly #menu = find<HTMLSelectElement>('#model');
  readonly #form = find<HTMLFormElement>('#rate');
  readonly #loaded = new Map<string, Choice>();
  #playing = '';
  #requests = 0;
  #pending = 0;

  constructor(
    private readonly player: Player,
    private readonly preset: Preset,
  ) {
    this.#menu.append(...ENHANCERS.map((name) => new Option(labelOf(name), name)));
    this.#menu.onchange = () => attempt(() => this.pick(this.#menu.value));
  }

  /** Plays a recipe, or the user's model again. */
  pick(key: string): Promise<void> {
    return this.#offer(key, this.#loaded.get(key) ?? chooseRecipe(key as RecipeName, this.preset));
  }

  /** Describes a user's model, and plays it if it streams and its rate is known. */
  pickOwn(choice: Promise<Choice>): Promise<void> {
    return this.#offer(OWN, choice);
  }

  async #offer(key: string, loading: Choice | Promise<Choice>): Promise<void> {
    const request = ++this.#requests;
    this.#pending++;
    try {
      const choice = await loading;
      if (request !== this.#requests) return;
      const streams = showFacts(choice);
      const knowsRate = (choice.options.sampleRate ?? choice.model.sampleRate) !== undefined;
      this.#form.hidden = !streams || knowsRate;
      if (streams && knowsRate) await this.#play(key, choice);
      else if (streams) this.#askRate(choice);
      else find('#facts').scrollIntoView({ block: 'center' });
    } finally {
      // An earlier request that ends last may have changed what plays.
      if (--this.#pending === 0) this.#menu.value = this.#playing;
    }
  }

  async #play(key: string, choice: Choice): Promise<void> {
    await this.player.setModel(choice.model, choice.options);
    const option = [...this.#menu.options].find(({ value }) => value === key);
    if (!option) this.#menu.add(new Option(choice.name, key));
    else if (key === OWN) option.text = choice.name;
    this.#loaded.set(key, choice);
    this.#playing = key;
  }

  #askRate(choice: Choice): void {
    const field = find<HTMLInputElement>('#hertz');
    field.focus();
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      const options = { ...choice.options, sampleRate: field.valueAsNumber };
      attempt(async () => {
        await this.#offer(OWN, { ...choice, options });
        if (!this.player.isPlaying) await this.player.play();
      });
    };
  }
}
