"""Writes a model in the forms that onnxruntime's tools give it, each with native onnxruntime's results.

Usage: convert.py FOLDER, where FOLDER holds float.onnx, whose input is x. Adds FORM.onnx and results.json.
"""

import json
import logging
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from onnxruntime import quantization as q
from onnxruntime.transformers.float16 import convert_float_to_float16

logging.disable(logging.WARNING)
ort.set_default_logger_severity(4)
folder = Path(sys.argv[1])
source = folder / "float.onnx"
dims = [dim.dim_value for dim in onnx.load(source).graph.input[0].type.tensor_type.shape.dim]
clips = np.random.default_rng(1).uniform(-1, 1, [8, *dims]).astype(np.float32)


class Clips(q.CalibrationDataReader):
    def __init__(self):
        self.rest = iter(clips)

    def get_next(self):
        return next(({"x": clip} for clip in self.rest), None)


def optimise(model, to):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(to)
    ort.InferenceSession(model, options)


def static(**options):
    return lambda to: q.quantize_static(source, to, Clips(), reduce_range=True, **options)


# With reduce_range, x86's sums of byte products do not saturate, so the reference is the same on every processor.
FORMS = {
    "external": lambda to: onnx.save(
        onnx.load(source), to, save_as_external_data=True, location="external.onnx.data", size_threshold=128
    ),
    "optimised": lambda to: optimise(source, to),
    "float16": lambda to: onnx.save(convert_float_to_float16(onnx.load(source), keep_io_types=True), to),
    "dynamic": lambda to: q.quantize_dynamic(source, to, weight_type=q.QuantType.QUInt8, reduce_range=True),
    "dynamic-per-channel": lambda to: q.quantize_dynamic(
        source, to, ["MatMul", "LSTM"], per_channel=True, reduce_range=True
    ),
    "dynamic-optimised": lambda to: optimise(folder / "dynamic.onnx", to),
    "qdq": static(),
    "qdq-per-channel": static(per_channel=True, activation_type=q.QuantType.QUInt8),
    "qdq-16-bit": static(activation_type=q.QuantType.QUInt16, extra_options={"UseQDQContribOps": True}),
    "qdq-4-bit": static(weight_type=q.QuantType.QInt4, extra_options={"UseQDQContribOps": True}),
    "qdq-optimised": lambda to: optimise(folder / "qdq-per-channel.onnx", to),
    "operators": static(quant_format=q.QuantFormat.QOperator, activation_type=q.QuantType.QUInt8, per_channel=True),
}

results = {"x": clips[0].ravel().tolist()}
for form, write in FORMS.items():
    path = folder / f"{form}.onnx"
    write(path)
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    (y,) = ort.InferenceSession(path, options).run(None, {"x": clips[0]})
    results[form] = {"dims": y.shape, "values": y.ravel().tolist()}
(folder / "results.json").write_text(json.dumps(results))
