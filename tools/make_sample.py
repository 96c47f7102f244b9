"""Writes assets/sample.wav, synthetic speech under a synthetic fan, and the speech alone for tests.

Needs numpy, scipy and the flite speech synthesiser.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy.io import wavfile

ROOT = Path(__file__).parent.parent
SAMPLE_RATE = 16000
SNR_DB = 6
SENTENCES = (
    "There is a noisy fan in this room.",
    "Switch the model on, and it fades away while I speak.",
)


def speak(sentence: str) -> np.ndarray:
    """The sentence in flite's `slt` voice, which is at 16 kHz."""
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        subprocess.run(["flite", "-voice", "slt", "-t", sentence, "-o", file.name], check=True)
        return wavfile.read(file.name)[1] / 32768


def fan(length: int) -> np.ndarray:
    """Pink noise, flat below 100 Hz, with a power of one."""
    white = np.random.default_rng(1).standard_normal(length)
    slope = np.maximum(np.fft.rfftfreq(length, 1 / SAMPLE_RATE), 100) ** -0.5
    noise = np.fft.irfft(np.fft.rfft(white) * slope, length)
    return noise / noise.std()


def save(path: Path, audio: np.ndarray) -> None:
    """Writes 16-bit PCM."""
    wavfile.write(path, SAMPLE_RATE, np.round(audio * 32767).astype(np.int16))


def main() -> None:
    """Writes both clips at one scale, so that one is the other's reference."""
    pause = np.zeros(SAMPLE_RATE * 6 // 10)
    speech = np.concatenate([part for text in SENTENCES for part in (pause, speak(text))] + [pause])
    noisy = speech + fan(len(speech)) * speech.std() * 10 ** (-SNR_DB / 20)
    scale = 0.7 / np.abs(noisy).max()
    save(ROOT / "assets" / "sample.wav", noisy * scale)
    save(ROOT / "tests" / "recipes" / "fixtures" / "speech.wav", speech * scale)


if __name__ == "__main__":
    main()
