// Connects the page's controls to the player.
import type { RecipeName } from 'pulsify/recipes';
import { chooseFile, choosePreset, chooseRecipe, labelOf, readPreset, type Preset } from './choices.js';
import { attempt, find } from './dom.js';
import { Picker } from './picker.js';
import { Player } from './player.js';
import { record } from './recorder.js';
import type { Lane } from './scope/lane.js';
import { PitchLane, SpeechLane } from './scope/voice.js';
import type { Source } from './sources.js';

const playButton = find<HTMLButtonElement>('#play');
const recordButton = find<HTMLButtonElement>('#record');
const sound = find<HTMLInputElement>('#sound');
const radio = (value: string) => find<HTMLInputElement>(`input[value="${value}"]`);

let endRecording: (() => void) | undefined;
let audioFile: File;

const player = new Player(() => {
  endRecording?.();
  playButton.textContent = player.isPlaying ? 'Stop' : 'Play';
  playButton.classList.toggle('playing', player.isPlaying);
  recordButton.disabled = !player.isPlaying;
});

/** A microphone starts muted, since speakers would feed it its own sound. */
function play(source: Source): void {
  const isMicrophone = source === 'microphone';
  if (isMicrophone || !find('#headphones').hidden) player.isAudible = sound.checked = !isMicrophone;
  find('#headphones').hidden = !isMicrophone;
  attempt(() => player.play(source));
}

function playSelected(): void {
  const { value } = find<HTMLInputElement>('#source :checked');
  play(value === 'file' ? audioFile : (value as Source));
}

function playFile(file: File): void {
  audioFile = file;
  find('#file-name').textContent = file.name;
  radio('file').parentElement!.hidden = false;
  radio('file').checked = true;
  play(file);
}

function wireTransport(): void {
  playButton.onclick = () => (player.isPlaying ? attempt(() => player.stop()) : playSelected());
  recordButton.onclick = () => {
    if (recordButton.ariaPressed === 'true') endRecording?.();
    else endRecording = record(player.studio!);
  };
  sound.onchange = () => (player.isAudible = sound.checked);
  find('#source').onchange = playSelected;
  find('#hear').onchange = () => (player.bypass = radio('before').checked);
  document.onkeydown = (event) => {
    const target = event.target as Element;
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches('select, [type="number"]')) return;
    const key = event.key.toLowerCase();
    if (key === 'a' || key === 'b') radio(key === 'a' ? 'before' : 'after').click();
    if (key !== ' ' || target.matches('button, [type="checkbox"]')) return;
    event.preventDefault();
    if (!event.repeat) playButton.click();
  };
}

function wireFiles(picker: Picker): void {
  const isModel = ({ name }: File) => /\.(onnx|pb|ort|tflite|pt)$/i.test(name);
  const openModel = (files: File[]) => {
    const file = files.find(isModel) ?? files[0];
    attempt(() => picker.pickOwn(chooseFile(file, files.toSpliced(files.indexOf(file), 1))));
  };
  const openers = { audio: ([file]: File[]) => playFile(file), model: openModel };
  for (const [kind, open] of Object.entries(openers)) {
    const input = find<HTMLInputElement>(`#${kind}-file`);
    find(`#open-${kind}`).onclick = () => input.click();
    input.onchange = () => {
      if (input.files?.length) open([...input.files]);
      input.value = '';
    };
  }
  document.ondragover =
    document.ondragleave =
    document.ondrop =
      (event) => {
        if (!event.dataTransfer?.types.includes('Files')) return;
        event.preventDefault();
        document.body.classList.toggle('dragging', event.type === 'dragover');
        const files = event.type === 'drop' ? [...event.dataTransfer.files] : [];
        if (files.length > 0) openers[files.some(isModel) ? 'model' : 'audio'](files);
      };
}

/** An analysis needs a download, so it waits to be asked for. */
function wireAnalysis(id: string, recipe: RecipeName, preset: Preset, createLane: () => Lane): void {
  const button = find<HTMLButtonElement>(`#${id} button`);
  button.textContent = `Add ${labelOf(recipe)}`;
  button.onclick = () =>
    attempt(async () => {
      button.disabled = true;
      const { model } = await chooseRecipe(recipe, preset).finally(() => (button.disabled = false));
      button.hidden = true;
      await player.addAnalysis({ id, model, createLane });
    });
}

attempt(async () => {
  const preset = await readPreset();
  const picker = new Picker(player, preset);
  wireTransport();
  wireFiles(picker);
  wireAnalysis('speech', 'silero-vad', preset, () => new SpeechLane());
  wireAnalysis('pitch', 'swift-f0', preset, () => new PitchLane());
  await (preset.model ? picker.pickOwn(choosePreset(preset)) : picker.pick(preset.recipe ?? 'denoise'));
});
