"""Writes assets/denoise.onnx, the built-in denoiser: an offline graph from 16 kHz audio to audio.

It is designed from signal processing, and nothing in it is trained. In each bin of a short-time
spectrum it tracks the noise power through the probability that speech is present (Gerkmann and
Hendriks, 2012), and applies a Wiener gain whose SNR is decision-directed (Ephraim and Malah, 1984)
and then refined once (Plapous, Marro and Scalart, 2006). It removes steady noise only.

Needs numpy and onnx.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, parser

SAMPLE_RATE = 16000
SIZE = 512
HOP = SIZE // 2
BINS = SIZE // 2 + 1
FREQUENCIES = np.arange(BINS) * SAMPLE_RATE / SIZE
RUMBLE = FREQUENCIES < 100  # no speech here, and noise too steep to have valleys
SPEECH_SNR = 10 ** (15 / 10)  # the SNR that a bin is assumed to have when it holds speech

# One frame of the tracker. `age` counts frames. The first few settle the noise on the valleys of
# the spectrum, which stay low if the clip opens in mid-word.
TRACKER = """
tracker (float[1, BINS] noise, float[1, BINS] speech, float[1, BINS] habit, float[1, BINS] recent,
         float[1, BINS] age, float[1, BINS] power, float[1, BINS] valley)
     => (float[1, BINS] next_noise, float[1, BINS] next_speech, float[1, BINS] next_habit,
         float[1, BINS] next_recent, float[1, BINS] next_age, float[1, BINS] gain) {
    older = Add(age, one)
    settling = Less(age, settling_frames)

    excess = Div(power, noise)
    evidence = Mul(excess, evidence_slope)
    log_odds = Sub(evidence, evidence_offset)
    presence = Sigmoid(log_odds)

    # A bin that always seems to hold speech holds noise that has risen, so the estimate must move.
    habit_error = Sub(presence, habit)
    habit_step = Mul(habit_error, habit_rate)
    next_habit = Add(habit, habit_step)
    stuck = Greater(next_habit, most_habit)
    capped = Min(presence, most_presence)
    trusted = Where(stuck, capped, presence)

    absence = Sub(one, trusted)
    tracking_rate = Mul(absence, noise_rate)
    settling_rate = Div(one, older)
    rate = Where(settling, settling_rate, tracking_rate)
    observed = Where(settling, valley, power)
    noise_error = Sub(observed, noise)
    noise_step = Mul(noise_error, rate)
    moved_noise = Add(noise, noise_step)

    # Noise is never much louder than all that was just heard, so a high estimate falls at once.
    recent_error = Sub(power, recent)
    recent_step = Mul(recent_error, recent_rate)
    moved_recent = Add(recent, recent_step)
    ceiling = Mul(moved_recent, headroom)
    lowered_noise = Min(moved_noise, ceiling)
    bounded_noise = Where(settling, moved_noise, lowered_noise)
    new_noise = Max(bounded_noise, least_power)

    # Digital silence, as from a muted microphone, says nothing of the noise that will follow it.
    muted = Less(power, least_power)
    next_noise = Where(muted, noise, new_noise)
    next_recent = Where(muted, recent, moved_recent)
    next_age = Where(muted, age, older)

    surplus = Sub(power, next_noise)
    fresh = Relu(surplus)
    speech_error = Sub(fresh, speech)
    speech_step = Mul(speech_error, speech_rate)
    expected = Add(speech, speech_step)
    expected_total = Add(expected, next_noise)
    first_gain = Div(expected, expected_total)

    # The first gain lags onsets by a frame; the power that it lets through does not.
    passed = Mul(first_gain, power)
    passed_total = Add(passed, next_noise)
    second_gain = Div(passed, passed_total)
    gain = Max(second_gain, least_gain)
    kept = Mul(first_gain, passed)
    next_speech = Max(kept, least_power)
}
"""

# Zeros at both ends put every sample under two frames, whose squared windows sum to one.
MODEL = """
<ir_version: 8, opset_import: ["": 17], producer_name: "pulsify">
denoise (float[1, samples] audio) => (float[1, samples] enhanced) {
    padded = Pad(audio, margins)
    signal = Unsqueeze(padded, last)
    spectrum = STFT<onesided = 1>(signal, hop, window, size)
    squares = Mul(spectrum, spectrum)
    powers = ReduceSum<keepdims = 0>(squares, last)
    negated = Neg(powers)
    time_first = Transpose<perm = [1, 0, 2]>(negated)
    minima = MaxPool<kernel_shape = [15], pads = [7, 7]>(time_first)
    floors = Where(rumble, time_first, minima)
    valleys = Mul(floors, valley_scale)

    final_noise, final_speech, final_habit, final_recent, final_age, gains = Scan<
        num_scan_inputs = 2, scan_input_axes = [1, 0], scan_output_axes = [1], body = TRACKER
    >(first_power, first_power, zeros, first_power, zeros, powers, valleys)
    audible_gains = Mul(gains, audible)
    bin_gains = Unsqueeze(audible_gains, last)
    cleaned = Mul(spectrum, bin_gains)

    mirrored = Gather<axis = 2>(cleaned, mirror)
    hermitian = Mul(mirrored, conjugate)
    complex_frames = DFT<axis = 2, inverse = 1>(hermitian)
    frames = Gather<axis = 3>(complex_frames, real)
    tapered = Mul(frames, window)
    heads, tails = Split<axis = 2>(tapered)
    later_heads = Slice(heads, second, end, time)
    earlier_tails = Slice(tails, first, last, time)
    hops = Add(later_heads, earlier_tails)
    joined = Reshape(hops, row)
    length = Shape<start = 1>(audio)
    enhanced = Slice(joined, first, length, time)
}
"""


def real_constants() -> dict[str, object]:
    """The window, the tracker's first state and its settings. Rates are per 16 ms frame."""
    conjugate = np.ones((SIZE, 2))
    conjugate[BINS:, 1] = -1
    return {
        "window": np.sin(np.pi * np.arange(SIZE) / SIZE),
        "conjugate": conjugate,
        "audible": FREQUENCIES > 50,
        "one": 1,
        "first_power": np.full((1, BINS), 1e-12),
        "zeros": np.zeros((1, BINS)),
        "settling_frames": 6,
        "valley_scale": np.where(RUMBLE, -1, -12),  # undoes the negation, and the bias of a minimum
        "evidence_slope": SPEECH_SNR / (1 + SPEECH_SNR),
        "evidence_offset": np.log(1 + SPEECH_SNR),
        "habit_rate": 0.05,
        "most_habit": 0.98,
        "most_presence": 0.7,
        "noise_rate": 0.02,
        "recent_rate": 0.25,
        "headroom": 3,
        "speech_rate": 0.06,
        "least_power": 1e-12,
        "least_gain": 10 ** (-20 / 20),
    }


def integer_constants() -> dict[str, object]:
    """Sizes, axes and indices."""
    return {
        "margins": [0, HOP, 0, SIZE - 1],
        "hop": HOP,
        "size": SIZE,
        "mirror": np.minimum(np.arange(SIZE), SIZE - np.arange(SIZE)),
        "real": 0,
        "first": [0],
        "second": [1],
        "last": [-1],
        "end": [np.iinfo(np.int64).max],
        "time": [1],
        "row": [1, -1],
    }


def build() -> onnx.ModelProto:
    """The checked model."""
    model = parser.parse_model(MODEL.replace("TRACKER", TRACKER).replace("BINS", str(BINS)))
    groups = {np.float32: real_constants(), np.int64: integer_constants(), np.bool_: {"rumble": RUMBLE}}
    for dtype, constants in groups.items():
        for name, value in constants.items():
            model.graph.initializer.append(numpy_helper.from_array(np.asarray(value, dtype), name))
    onnx.helper.set_model_props(model, {"sample_rate": str(SAMPLE_RATE)})
    onnx.checker.check_model(model, full_check=True)
    return model


if __name__ == "__main__":
    onnx.save(build(), Path(__file__).parent.parent / "assets" / "denoise.onnx")
