"""Writes the operator cases that the onnx package computes, as far as they have only tensors, into the folder given."""

import sys
import warnings
from pathlib import Path

import onnx
from onnx import numpy_helper
from onnx.backend.test.loader import load_model_tests

with warnings.catch_warnings(action="ignore"):
    cases = load_model_tests(kind="node")

for case in cases:
    graph = case.model.graph
    if not all(value.type.HasField("tensor_type") for value in [*graph.input, *graph.output]):
        continue
    folder = Path(sys.argv[1], case.name)
    for index, (inputs, outputs) in enumerate(case.data_sets):
        data = folder / f"test_data_set_{index}"
        data.mkdir(parents=True)
        for kind, values in [("input", inputs), ("output", outputs)]:
            for place, value in enumerate(values):
                tensor = value if isinstance(value, onnx.TensorProto) else numpy_helper.from_array(value)
                onnx.save_tensor(tensor, data / f"{kind}_{place}.pb")
    onnx.save(case.model, folder / "model.onnx")
