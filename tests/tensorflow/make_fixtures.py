"""Writes small frozen graphs, each with inputs and with what TensorFlow computes from them, into fixtures/.

Run it with `npm run fixtures:tensorflow`. The results are committed, so the tests need no TensorFlow.
"""

import base64
import gzip
import json
import shutil
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tensorflow.python.framework.meta_graph import strip_graph_default_valued_attrs

v1, raw = tf.compat.v1, tf.raw_ops
FOLDER = Path(__file__).parent / "fixtures"
GRAPHS = []


class Fixture:
    """The inputs and weights of one graph. A dim of None is time, and the graph is then tested as a stream too."""

    def __init__(self):
        self.random = np.random.default_rng(1)
        self.feeds, self.axis = {}, {}

    def values(self, *dims, low=-1.0, high=1.0, dtype=np.float32):
        return self.random.uniform(low, high, dims).astype(dtype)

    def feed(self, name, dims, length=40, **options):
        if None in dims:
            self.axis[name] = dims.index(None)
        self.feeds[name] = self.values(*[length if dim is None else dim for dim in dims], **options)
        return self.feeds[name]

    def input(self, name, dims, declared=True, **options):
        return v1.placeholder(self.feed(name, dims, **options).dtype, dims if declared else None, name)

    def weights(self, *dims, **options):
        return tf.constant(self.values(*dims, **options))


def graph(build):
    """Registers a function from a Fixture to its named outputs."""
    GRAPHS.append(build)
    return build


@graph
def elementwise(f):
    x, y, positive = f.input("x", [3, 5]), f.input("y", [5]), f.input("positive", [3, 5], low=1.1, high=9)
    i, j = f.input("i", [12], low=-20, high=20, dtype=np.int32), tf.constant([3, -4, 5] * 4)
    unary = "Abs Neg Sign Square Exp Expm1 Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Atanh Sigmoid Erf Erfc Log1p"
    binary = "Add AddV2 Sub Mul Div RealDiv FloorDiv FloorMod Mod Minimum Maximum SquaredDifference"
    integer = "Div FloorDiv FloorMod TruncateMod Equal NotEqual Less LessEqual Greater GreaterEqual"
    return {
        **{op: getattr(raw, op)(x=x) for op in unary.split()},
        **{op: getattr(raw, op)(x=positive) for op in ["Sqrt", "Rsqrt", "Log", "Acosh", "Reciprocal", "Inv"]},
        **{op: getattr(raw, op)(x=x * 4) for op in ["Floor", "Ceil", "Round", "Rint"]},
        **{op: getattr(raw, op)(features=x * 9) for op in ["Relu", "Relu6", "Elu", "Selu", "Softplus", "Softsign"]},
        **{op: getattr(raw, op)(x=x, y=y) for op in binary.split()},
        **{f"{op}_int": getattr(raw, op)(x=i // 2, y=j) for op in integer.split()},
        "Pow": positive**y,
        "LeakyRelu": tf.nn.leaky_relu(x, 0.3),
        "AddN": tf.add_n([x, positive, x]),
        "DivNoNan": tf.math.divide_no_nan(x, tf.nn.relu(y)),
        "IsNan": tf.math.is_nan(tf.sqrt(x)),
        "Logical": tf.logical_or(tf.logical_and(x > 0, y > 0), tf.logical_not(x > -0.5)),
        "Select": raw.Select(condition=x[:, 0] > 0, x=x, y=positive),
        "SelectV2": tf.where(y > 0, x, 2.0),
        "ClipByValue": raw.ClipByValue(t=x, clip_value_min=-0.2, clip_value_max=0.4),
        "Cast": tf.cast(x * 9, tf.int64),
        "Half": tf.cast(tf.cast(x, tf.float16), tf.float32) + tf.cast(tf.constant([0.1], tf.float16), tf.float32),
        "Double": tf.cast(x, tf.float64) * tf.constant(0.3, tf.float64),
        "Repeated": x + v1.constant([1.0, 2.0], shape=[3, 5]),
        "FakeQuantArgs": tf.quantization.fake_quant_with_min_max_args(x, -0.7, 0.9, num_bits=4),
        "FakeQuantVars": tf.quantization.fake_quant_with_min_max_vars(x, -0.5, 0.6, narrow_range=True),
    }


@graph
def reductions(f):
    x, a, b = f.input("x", [2, 3, 4]), f.input("a", [3, 4]), f.input("b", [5, 4])
    top = tf.math.top_k(x, 2)
    return {
        **{op: getattr(raw, op)(input=x, axis=[0, -1]) for op in ["Sum", "Mean", "Prod", "Min", "Max"]},
        "kept": tf.reduce_mean(x, 1, keepdims=True),
        "none": tf.reduce_sum(x, []),
        "All": tf.reduce_all(x > -0.6, 2),
        "Any": tf.reduce_any(x > 0.6, 2),
        "ArgMax": tf.argmax(x, 1),
        "ArgMin": tf.argmin(x, -1, output_type=tf.int32),
        "Cumsum": tf.cumsum(x, 1, exclusive=True, reverse=True),
        "Cumprod": tf.math.cumprod(x, 2),
        "top_values": top.values,
        "top_indices": top.indices,
        "Softmax": tf.nn.softmax(x),
        "LogSoftmax": tf.nn.log_softmax(x),
        "MatMul": tf.matmul(a, b, transpose_b=True),
        "MatMul_a": tf.matmul(a, f.weights(3, 2), transpose_a=True),
        "BatchMatMul": raw.BatchMatMul(x=x, y=x, adj_x=True),
        "BatchMatMulV2": raw.BatchMatMulV2(x=x, y=b, adj_y=True),
        "Einsum": tf.einsum("btc,dc->bdt", x, b),
    }


@graph
def shapes(f):
    x, image = f.input("x", [2, 6, 4], declared=False), f.input("image", [1, 4, 6, 8])
    size = tf.shape(x)
    return {
        "Shape": size,
        "ShapeN": tf.concat(tf.shape_n([x, x[0]], tf.int64), 0),
        "Size": tf.size(x) + tf.rank(x),
        "Fill": tf.fill(size[1:], 1.5) + tf.ones_like(x) + tf.zeros_like(x),
        "Range": tf.range(size[1], 0, -2),
        "OneHot": tf.one_hot(tf.argmax(x, 2), 4, axis=1),
        "Reshape": tf.reshape(x, [size[0], -1]),
        "Squeeze": tf.squeeze(tf.expand_dims(x[:1], -1)),
        "Transpose": tf.transpose(x, [2, 0, 1]),
        "BroadcastTo": tf.broadcast_to(x[:, :1], [2, 3, 4]),
        "Tile": tf.tile(x[:, :2], [1, 2, 2]),
        "Slice": tf.slice(x, [1, 2, 0], [-1, 3, 2]),
        "steps": x[:, 1:-1:2, ::-1],
        "backward": x[::-1, 4:0:-3, -2::-1],
        "ellipsis": x[..., 1:3],
        "new_axes": x[None, ..., None, 2],
        "shrunk": x[-1, :, 0],
        "clamped": x[:, -99:99],
        "empty": x[:, 4:2],
        "Split": tf.split(x, 3, 1)[2],
        "SplitV": tf.split(x, [1, -1, 2], 1)[1],
        "Pack": tf.stack(tf.unstack(x, 4, -1)[::-1], 1),
        "ConcatV2": tf.concat([x, x[..., :1]], -1),
        "Concat": raw.Concat(concat_dim=1, values=[x, -x]),
        "Gather": raw.Gather(params=x, indices=[1, 1, 0]),
        "GatherV2": tf.gather(x, [[5, 0], [2, 3]], axis=1),
        "GatherNd": tf.gather_nd(x, [[1, 2], [0, 5]]),
        "Pad": tf.pad(x, [[0, 0], [1, 2], [1, 0]]),
        "PadV2": tf.pad(x, [[1, 0], [0, 0], [0, 1]], constant_values=7),
        "reflect": tf.pad(x, [[0, 0], [2, 3], [0, 1]], "REFLECT"),
        "symmetric": tf.pad(x, [[0, 2], [3, 1], [0, 0]], "SYMMETRIC"),
        "MatrixBandPart": tf.linalg.band_part(x, 2, 1) + tf.linalg.band_part(x, -1, 0),
        "BroadcastArgs": tf.broadcast_dynamic_shape(size[1:], [5, 1, 1]),
        "ReverseV2": tf.reverse(x, [0, 2]),
        "ReverseSequence": tf.reverse_sequence(x, [4, 6], 1, 0),
        "SpaceToBatchND": tf.space_to_batch(image[..., :2], [2, 3], [[1, 1], [0, 3]]),
        "BatchToSpaceND": tf.batch_to_space(tf.reshape(image, [12, 2, 4, 2]), [2, 3], [[1, 0], [2, 3]]),
        "SpaceToDepth": tf.nn.space_to_depth(image, 2),
        "DepthToSpace": tf.nn.depth_to_space(image, 2),
    }


def image_layers(f, x, layout):
    """Each layer for an image of [1, 7, 6, 4], with its axes in the order that `layout` gives them."""

    def ordered(batch, height, width, channels):
        return [batch, height, width, channels] if layout == "NHWC" else [batch, channels, height, width]

    own = {"data_format": layout}
    strides, ones = ordered(1, 2, 2, 1), [1, 1, 1, 1]
    statistics = [f.weights(4, low=0.5) for _ in range(4)]
    norm = {"x": x, **dict(zip(["scale", "offset", "mean", "variance"], statistics, strict=True)), **own}
    explicit = ordered([0, 0], [2, 0], [1, 2], [0, 0])
    return {
        "same": tf.nn.conv2d(x, f.weights(3, 2, 4, 3), strides, "SAME", **own),
        "valid": tf.nn.conv2d(x, f.weights(2, 3, 4, 2), ordered(1, 1, 2, 1), "VALID", **own),
        "explicit": tf.nn.conv2d(x, f.weights(3, 3, 4, 2), strides, explicit, **own),
        "dilated": tf.nn.conv2d(x, f.weights(3, 2, 4, 1), ones, "SAME", dilations=ordered(1, 2, 3, 1), **own),
        "grouped": tf.nn.conv2d(x, f.weights(2, 2, 2, 4), strides, "VALID", **own),
        "depthwise": tf.nn.depthwise_conv2d(x, f.weights(3, 3, 4, 2), strides, "SAME", **own),
        "up_same": tf.nn.conv2d_transpose(x, f.weights(3, 4, 1, 4), ordered(1, 14, 11, 1), strides, "SAME", **own),
        "up_valid": tf.nn.conv2d_transpose(x, f.weights(3, 1, 2, 4), ordered(1, 16, 11, 2), strides, "VALID", **own),
        "MaxPool": tf.nn.max_pool2d(x - 2, ordered(1, 3, 2, 1), strides, "SAME", **own),
        "AvgPool": tf.nn.avg_pool2d(x, ordered(1, 3, 3, 1), strides, "SAME", **own),
        "BiasAdd": tf.nn.bias_add(x, f.weights(4), **own),
        "FusedBatchNorm": raw.FusedBatchNorm(**norm, is_training=False)[0],
        "FusedBatchNormV2": raw.FusedBatchNormV2(**norm, is_training=False, epsilon=0.1)[0],
        "FusedBatchNormV3": raw.FusedBatchNormV3(**norm)[0],
        "SpaceToDepth": tf.nn.space_to_depth(x[:, :6] if layout == "NHWC" else x[:, :, :6], 2, **own),
    }


@graph
def channels_last(f):
    return image_layers(f, f.input("x", [1, 7, 6, 4]), "NHWC")


@graph
def channels_first(f):
    """TensorFlow has few kernels for this layout on a CPU, so it computes the same layers in the other."""
    x = f.input("x", [1, 4, 7, 6])
    reference = image_layers(Fixture(), tf.transpose(x, [0, 2, 3, 1]), "NHWC")
    layers = image_layers(Fixture(), x, "NCHW")
    return {name: (layers[name], tf.transpose(reference[name], [0, 3, 1, 2])) for name in layers}


@graph
def other_layers(f):
    x, volume = f.input("x", [1, 4, 5, 3]), f.input("volume", [1, 4, 3, 5, 2])
    grids = {"plain": {}, "corners": {"align_corners": True}, "centres": {"half_pixel_centers": True}}
    return {
        "Conv3D": tf.nn.conv3d(volume, f.weights(2, 2, 3, 2, 3), [1, 2, 1, 2, 1], "SAME"),
        "Conv3DBackpropInputV2": tf.nn.conv3d_transpose(volume, f.weights(3, 1, 2, 1, 2), [1, 8, 3, 5, 1], [2, 1, 1]),
        "MaxPool3D": tf.nn.max_pool3d(volume, 2, 2, "VALID"),
        "AvgPool3D": tf.nn.avg_pool3d(volume, 2, 2, "SAME"),
        "LRN": tf.nn.local_response_normalization(x, 1, 2.0, 0.5, 0.75),
        "atrous": tf.nn.atrous_conv2d(x, f.weights(3, 3, 3, 2), 2, "SAME"),
        **{
            f"{op}_{name}": getattr(raw, op)(images=x, size=[7, 3], **grid)
            for op in ["ResizeBilinear", "ResizeNearestNeighbor"]
            for name, grid in grids.items()
        },
    }


@graph
def dilated_stream(f):
    x = f.input("x", [1, None, 3])
    image, causal = x[:, :, None], tf.pad(x, [[0, 0], [6, 0], [0, 0]])
    first, second, third = f.weights(3, 3, 4), f.weights(3, 3, 4), f.weights(3, 1, 3, 2)
    paddings, crops = tf.required_space_to_batch_paddings(tf.shape(causal)[1:2], [3])
    phases = tf.space_to_batch(causal, [3], paddings)
    gates = [tf.batch_to_space(tf.nn.conv1d(phases, w, 1, "VALID"), [3], crops) for w in (first, second)]
    return {
        "gated": tf.tanh(gates[0]) * tf.sigmoid(gates[1]) + tf.nn.conv1d(x, f.weights(1, 3, 4), 1, "SAME"),
        "same": v1.nn.convolution(image, third, "SAME", dilation_rate=[4, 1]),
        "atrous": tf.nn.atrous_conv2d(image, third, 2, "SAME"),
        "depthwise": tf.nn.depthwise_conv2d(image, third, [1, 1, 1, 1], "VALID", dilations=[5, 1]),
        "pooled": tf.nn.pool(x, [3], "MAX", padding="VALID", dilations=[2]),
    }


@graph
def convolutional_stream(f):
    x = f.input("x", [1, None, 4, 2])
    down = tf.nn.relu(tf.nn.conv2d(x, f.weights(4, 3, 2, 3), [1, 2, 1, 1], "VALID"))
    length = tf.shape(down)[1]
    return {
        "up": tf.nn.conv2d_transpose(down, f.weights(4, 1, 2, 3), [1, 2 * length, 2, 2], [1, 2, 1, 1], "SAME"),
        "pooled": tf.nn.avg_pool2d(x, [3, 2], 1, "SAME"),
        "difference": x[:, 1:] - x[:, :-1],
        "mirrored": tf.pad(x, [[0, 0], [2, 1], [0, 0], [0, 0]], "REFLECT"),
        "dense": tf.matmul(tf.reshape(down, [-1, 6]), f.weights(6, 2)),
        "repeated": raw.ResizeNearestNeighbor(images=down, size=[2 * length, 4]),
    }


@graph
def features_stream(f):
    x = f.input("x", [None, 2], length=500)
    power = raw.AudioSpectrogram(input=x, window_size=100, stride=60, magnitude_squared=True)
    limits = {"lower_frequency_limit": 190, "upper_frequency_limit": 3800}
    return {
        "magnitudes": raw.AudioSpectrogram(input=x, window_size=32, stride=50),
        "mfcc": raw.Mfcc(spectrogram=power, sample_rate=8000, filterbank_channel_count=14, **limits),
    }


@graph
def stft_stream(f):
    magnitudes = tf.abs(tf.signal.stft(f.input("x", [None], length=200), 24, 16, 32))
    logs = tf.math.log(tf.tensordot(magnitudes, tf.signal.linear_to_mel_weight_matrix(6, 17, 8000), 1) + 1e-3)
    return {"magnitudes": magnitudes, "mfcc": tf.signal.mfccs_from_log_mel_spectrograms(logs)[:, :4]}


@graph
def fourier(f):
    x = f.input("x", [3, 12])
    spectrum = tf.signal.rfft(x, [16])
    real, imaginary = tf.math.real(spectrum), tf.math.imag(spectrum)
    masked = tf.signal.stft(x, 8, 2) * tf.cast(f.weights(5), tf.complex64) * (0.5 + 2j) - 1j
    return {
        "real": real,
        "imaginary": imaginary,
        "inverse": tf.signal.irfft(tf.complex(imaginary, real), [12]),
        "masked": tf.signal.inverse_stft(masked, 8, 2),
    }


class Cell:
    """What dynamic_rnn needs of a cell. TensorFlow's own cells left it along with Keras 2."""

    def __init__(self, sizes, step):
        self.state_size, self.output_size, self.step = sizes, tf.nest.flatten(sizes)[-1], step

    def get_initial_state(self, inputs, batch_size, dtype):
        return tf.nest.map_structure(lambda size: tf.zeros([batch_size, size], dtype), self.state_size)

    def __call__(self, x, state):
        return self.step(x, state)


def dense(f, inputs, outputs):
    weights, bias = f.weights(inputs, outputs), f.weights(outputs)
    return lambda *parts: tf.nn.bias_add(tf.matmul(tf.concat(parts, 1), weights), bias)


def gru(f, inputs, size):
    gates, candidate = dense(f, inputs + size, 2 * size), dense(f, inputs + size, size)

    def step(x, state):
        reset, update = tf.split(tf.sigmoid(gates(x, state)), 2, 1)
        state = update * state + (1 - update) * tf.tanh(candidate(x, reset * state))
        return state, state

    return Cell(size, step)


def lstm(f, inputs, size):
    gates = dense(f, inputs + size, 4 * size)

    def step(x, state):
        enter, new, forget, leave = tf.split(gates(x, state[1]), 4, 1)
        memory = state[0] * tf.sigmoid(forget + 1) + tf.sigmoid(enter) * tf.tanh(new)
        hidden = tf.tanh(memory) * tf.sigmoid(leave)
        return hidden, (memory, hidden)

    return Cell((size, size), step)


@graph
def recurrent_stream(f):
    x = f.input("x", [2, None, 3])
    hidden, _ = v1.nn.dynamic_rnn(gru(f, 3, 5), x, dtype=tf.float32)
    return {"y": v1.nn.dynamic_rnn(lstm(f, 5, 4), hidden, dtype=tf.float32)[0]}


@graph
def recurrent(f):
    x, lengths = f.input("x", [2, 7, 3]), f.input("lengths", [2], low=2, high=7, dtype=np.int32)
    (forward, backward), (last, _) = v1.nn.bidirectional_dynamic_rnn(
        gru(f, 3, 4), lstm(f, 3, 2), x, lengths, dtype=tf.float32
    )
    return {
        "forward": forward,
        "backward": backward,
        "last": last,
        "nested": tf.map_fn(lambda clip: tf.scan(lambda total, frame: 0.5 * total + frame, clip, clip[0] * 0), x),
        "counted": tf.while_loop(lambda i, _: i < 6, lambda i, y: (i + 1, y * tf.cast(i, tf.float32)), (2, x))[1],
    }


@graph
def branches(f):
    x, flag = f.input("x", [4]), f.input("flag", [], low=1, high=2, dtype=np.int32)
    training = v1.placeholder_with_default(False, [])
    return {
        "dropout": tf.cond(training, lambda: tf.nn.dropout(x, 0.5, seed=1), lambda: x * 2),
        "taken": tf.cond(flag > 0, lambda: tf.constant(1.0), lambda: tf.constant(2.0)) + x,
        "nested": tf.cond(flag < 0, lambda: -x, lambda: tf.cond(flag > 5, lambda: x + 1, lambda: tf.constant(3.0))),
    }


def packed(array):
    array = np.asarray(array)
    return {"type": array.dtype.name, "dims": array.shape, "data": base64.b64encode(array.tobytes()).decode()}


def save_graph(name, definition):
    (FOLDER / f"{name}.pb.gz").write_bytes(gzip.compress(definition.SerializeToString(deterministic=True), mtime=0))


def save(name, definition, fixture, results):
    save_graph(name, definition)
    tensors = {"inputs": fixture.feeds, "outputs": results}
    case = {role: {key: packed(value) for key, value in group.items()} for role, group in tensors.items()}
    (FOLDER / f"{name}.json").write_text(json.dumps({**case, "axis": fixture.axis}) + "\n")


def save_session_graph(build):
    fixture, saved, computed = Fixture(), [], {}
    with tf.Graph().as_default() as built:
        for name, value in build(fixture).items():
            output, reference = value if isinstance(value, tuple) else (value, value)
            saved.append(tf.identity(output, f"out/{name}").op.name)
            computed[saved[-1]] = reference
    with tf.Graph().as_default(), v1.Session() as session:
        needed = v1.graph_util.extract_sub_graph(built.as_graph_def(), [value.op.name for value in computed.values()])
        tf.import_graph_def(needed, name="")
        fetches = {name: value.name for name, value in computed.items()}
        results = session.run(fetches, {f"{name}:0": value for name, value in fixture.feeds.items()})
    # Exporters may leave out attributes that have their default values, so these graphs do.
    meta = v1.MetaGraphDef(graph_def=v1.graph_util.extract_sub_graph(built.as_graph_def(), saved))
    strip_graph_default_valued_attrs(meta)
    save(build.__name__, meta.graph_def, fixture, results)


def save_keras(name, dims, layers):
    """As a user of TensorFlow 2 freezes a model."""
    fixture = Fixture()
    x = fixture.feed("x", dims, length=24)
    model = keras.Sequential([keras.Input(batch_shape=dims), *layers])
    model.set_weights([fixture.values(*w.shape, low=0.1 if w.ndim == 1 else -1) for w in model.get_weights()])
    function = tf.function(lambda x: model(x)).get_concrete_function(tf.TensorSpec(dims, name="x"))
    frozen = convert_variables_to_constants_v2(function)
    save(name, frozen.graph.as_graph_def(), fixture, {frozen.outputs[0].op.name: function(x).numpy()})


def save_keras_models():
    layers = keras.layers
    front = [layers.Conv1D(4, 3, padding="causal", dilation_rate=2), layers.BatchNormalization(), layers.ReLU()]
    rest = [layers.GRU(3, return_sequences=True), layers.LSTM(2, return_sequences=True), layers.LayerNormalization()]
    save_keras("keras_stream", [1, None, 2], [*front, *rest, layers.Dense(2, "sigmoid")])
    both_ways = layers.Bidirectional(layers.GRU(3))
    save_keras("keras", [2, 9, 2], [layers.SeparableConv1D(3, 3), both_ways, layers.Dense(3, "softmax")])


def save_wav_graph():
    """A graph that starts at a file's bytes. Its inputs here are the samples that TensorFlow decoded."""
    fixture = Fixture()
    wav = tf.audio.encode_wav(fixture.values(400, 1), 16000).numpy()
    with tf.Graph().as_default() as built, v1.Session() as session:
        samples, rate = tf.audio.decode_wav(v1.placeholder(tf.string, [], "wav"), 1, 400, "decoded")
        power = raw.AudioSpectrogram(input=samples, window_size=256, stride=64, magnitude_squared=True, name="power")
        mfcc = raw.Mfcc(spectrogram=power, sample_rate=rate, filterbank_channel_count=20, name="mfcc")
        fixture.feeds["decoded"], result = session.run([samples, mfcc], {"wav:0": wav})
    save("wav", built.as_graph_def(), fixture, {"mfcc": result})


def save_refused():
    """Files that cannot be loaded, for the messages that they get."""
    folder = FOLDER / "refused"
    folder.mkdir()
    with tf.Graph().as_default() as built, v1.Session() as session, tempfile.TemporaryDirectory() as scratch:
        x = v1.placeholder(tf.float32, [2], "x")
        y = x * v1.get_variable("gain", initializer=[1.0, 2.0], use_resource=True)
        session.run(v1.global_variables_initializer())
        save_graph("variables", built.as_graph_def())
        (folder / "graph.pbtxt").write_text(str(v1.graph_util.extract_sub_graph(built.as_graph_def(), ["x"])))
        v1.saved_model.simple_save(session, f"{scratch}/saved", {"x": x}, {"y": y})
        v1.train.Saver(save_relative_paths=True).save(session, f"{scratch}/model")
        for name in ["saved/saved_model.pb", "model.meta", "model.index", "checkpoint"]:
            shutil.copy(Path(scratch, name), folder)


def main():
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    save_keras_models()
    save_wav_graph()
    v1.disable_control_flow_v2()
    for build in GRAPHS:
        save_session_graph(build)
    save_refused()


if __name__ == "__main__":
    main()
