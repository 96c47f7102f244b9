"""Writes what SciPy, librosa, PyTorch and torchaudio make of random signals, for tests/pipeline/stages.test.js.

cases.jsonl lists the cases, and each tensor in it is a place in values.f32. Needs those four libraries.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import librosa
import numpy as np
import torch
import torchaudio
from scipy import signal
from torchaudio.compliance import kaldi

FOLDER = Path(__file__).parent.parent / "tests" / "pipeline" / "fixtures"
RANDOM = np.random.default_rng(1)

# The reference's name, the stage, its options, the input and the output.
Case = tuple[str, str, dict, np.ndarray, np.ndarray]


def noise(*dims: int) -> torch.Tensor:
    return torch.from_numpy(RANDOM.uniform(-1, 1, dims).astype(np.float32))


def resampling() -> Iterator[Case]:
    """Filters differ near the Nyquist frequency, so the signal is tones below it that fade in and out."""
    for source, target in ((48000, 16000), (44100, 16000), (8000, 44100), (44100, 48000)):
        time = np.arange(source // 40 + 1) / source
        tones = RANDOM.uniform(0, 0.35 * min(source, target), (8, 1))
        x = (np.sin(2 * np.pi * tones * time).mean(0) * np.hanning(len(time)) ** 2)[None]
        taps = signal.firwin(
            100 * max(source, target) // np.gcd(source, target) + 1,
            0.95 * np.gcd(source, target) / max(source, target),
            window=("kaiser", 12),
        )
        y = signal.resample_poly(x, target, source, axis=-1, window=taps)
        yield "scipy", "resample", {"from": source, "to": target}, x, y


def framing() -> Iterator[Case]:
    x = noise(2, 50, 3)
    yield "torch", "frame", {"size": 7, "hop": 3, "axis": 1}, x, x.unfold(1, 7, 3)
    x = noise(1, 61)
    padded = torch.nn.functional.pad(x, (2, 8))
    yield "torch", "frame", {"size": 4, "hop": 9, "before": 2, "after": 8}, x, padded.unfold(-1, 4, 9)
    for size, hop in ((8, 2), (7, 3), (3, 5)):
        x = noise(2, 12, size)
        y = torch.nn.functional.fold(x.transpose(1, 2), (1, 11 * hop + size), (1, size), stride=(1, hop))
        yield "torch", "overlapAdd", {"hop": hop}, x, y[:, 0, 0]


def transforms() -> Iterator[Case]:
    for size in (30, 15):
        x = noise(1, 9, size)
        spectrum = torch.view_as_real(torch.fft.rfft(x))
        yield "torch", "rfft", {}, x, spectrum
        yield "torch", "irfft", {"size": size}, spectrum, x
    x = noise(1, 9, 4, 2)
    for power in (1, 2, 0.3):
        yield "torch", "magnitude", {"power": power}, x, torch.view_as_complex(x).abs() ** power


def short_time_transforms() -> Iterator[Case]:
    custom = noise(20).abs() + 0.1
    vorbis = torch.sin(torch.pi / 2 * torch.from_numpy(signal.windows.cosine(30)).float() ** 2)
    for options, window in (
        ({"nFft": 32}, torch.ones(32)),
        ({"nFft": 32, "hopLength": 16, "window": "sqrt-hann"}, torch.hann_window(32).sqrt()),
        ({"nFft": 40, "hopLength": 7, "winLength": 25, "window": "hann"}, torch.hann_window(25)),
        ({"nFft": 33, "hopLength": 11, "window": "hamming", "center": False}, torch.hamming_window(33)),
        ({"nFft": 32, "window": "blackman", "normalized": True, "padMode": "constant"}, torch.blackman_window(32)),
        ({"nFft": 30, "hopLength": 15, "window": "vorbis", "padMode": "replicate"}, vorbis),
        ({"nFft": 24, "hopLength": 5, "window": custom.tolist()}, custom),
    ):
        common = {
            "n_fft": options["nFft"],
            "hop_length": options.get("hopLength"),
            "win_length": len(window),
            "window": window,
            "center": options.get("center", True),
            "normalized": options.get("normalized", False),
        }
        x = noise(2, 131)
        spectrum = torch.stft(x, **common, pad_mode=options.get("padMode", "reflect"), return_complex=True)
        yield "torch", "stft", options, x, torch.view_as_real(spectrum)
        # Masked, it is no signal's spectrum, so the inverse must weigh the frames as PyTorch does.
        masked = spectrum * noise(*spectrum.shape)
        inverse_options = {key: value for key, value in options.items() if key != "padMode"}
        yield "torch", "istft", inverse_options, torch.view_as_real(masked), torch.istft(masked, **common)


def mel_features() -> Iterator[Case]:
    x = noise(1, 2600)
    yield "librosa", "melSpectrogram", {"sampleRate": 22050}, x, librosa.feature.melspectrogram(y=x.numpy(), sr=22050)
    x = noise(1, 900) * torch.linspace(0, 1, 900) ** 4
    options = {"sampleRate": 16000, "nFft": 256, "hopLength": 80, "nMels": 20, "fMin": 60, "fMax": 7000}
    power = librosa.feature.melspectrogram(
        y=x.numpy(), sr=16000, n_fft=256, hop_length=80, n_mels=20, fmin=60, fmax=7000
    )
    yield "librosa", "logMel", {**options, "floor": 1e-5}, x, librosa.power_to_db(power, amin=1e-5, top_db=None)

    transform = torchaudio.transforms.MelSpectrogram
    options = {"like": "torchaudio", "sampleRate": 16000, "nMels": 40}
    yield "torchaudio", "melSpectrogram", options, x, transform(16000, n_mels=40)(x)
    magnitudes = transform(16000, n_fft=128, win_length=100, n_mels=12, power=1, norm="slaney")(x)
    options = {**options, "nFft": 128, "winLength": 100, "nMels": 12, "power": 1, "norm": "slaney"}
    yield "torchaudio", "logMel", options, x, torchaudio.transforms.AmplitudeToDB("magnitude")(magnitudes)


def kaldi_features() -> Iterator[Case]:
    x = noise(1, 1530) * 0.2 + 0.05
    yield "torchaudio", "kaldiFbank", {"numMelBins": 80}, x, kaldi.fbank(x * 32768, num_mel_bins=80)[None]
    y = kaldi.fbank(x, snip_edges=False, high_freq=-400)
    yield "torchaudio", "kaldiFbank", {"snipEdges": False, "highFreq": -400, "scale": 1}, x, y[None]
    options = {"sampleRate": 8000, "frameLength": 32, "window": "hamming", "removeDcOffset": False, "preemphasis": 0}
    y = kaldi.fbank(
        x * 32768,
        sample_frequency=8000,
        frame_length=32,
        window_type="hamming",
        remove_dc_offset=False,
        preemphasis_coefficient=0,
    )
    yield "torchaudio", "kaldiFbank", options, x, y[None]


def averages() -> Iterator[Case]:
    x = noise(1, 60, 3).numpy()
    yield "scipy", "runningAverage", {"decay": 0.5, "axis": 1}, x, signal.lfilter([0.5], [1, -0.5], x, axis=1)
    initial = [3.0, -2.0, 0.5]
    y, _ = signal.lfilter([0.05], [1, -0.95], x, axis=1, zi=0.95 * np.array([[initial]]))
    yield "scipy", "runningAverage", {"decay": 0.95, "axis": 1, "initial": initial}, x, y


def main() -> None:
    values = bytearray()

    def store(tensor: np.ndarray) -> dict:
        place = {"offset": len(values) // 4, "dims": list(tensor.shape)}
        values.extend(np.asarray(tensor).astype("<f4").tobytes())
        return place

    groups = (resampling, framing, transforms, short_time_transforms, mel_features, kaldi_features, averages)
    cases = [
        {"reference": reference, "stage": stage, "options": options, "input": store(x), "output": store(y)}
        for group in groups
        for reference, stage, options, x, y in group()
    ]
    (FOLDER / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    (FOLDER / "values.f32").write_bytes(values)


if __name__ == "__main__":
    main()
