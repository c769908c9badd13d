"""Small ONNX files with the inputs and outputs of published detectors."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

SIDE, CELLS = 128, 16 * 16 + 8 * 8 + 4 * 4
BOX = (40.0, 24.0, 32.0, 48.0)
"""Left, top, width and height in the model's input."""
BGR = (40, 90, 200)
RAW, UNIT, IMAGENET = 40, 200 / 255, (200 - 123.675) / 58.395
"""That colour's first channel, under each way of preparing a picture."""
node = helper.make_node


def write(path, nodes, inputs, outputs, tensors, **metadata):
    """`inputs` and `outputs` give the type and shape of each name."""
    ends = ([helper.make_tensor_value_info(name, *kind) for name, kind in end.items()] for end in (inputs, outputs))
    weights = [numpy_helper.from_array(np.asarray(value), name) for name, value in tensors.items()]
    graph = helper.make_graph(nodes, "detector", *ends, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, {key: repr(value) for key, value in metadata.items()})
    onnx.save(onnx.shape_inference.infer_shapes(model), path)
    return str(path)


def save(path, outputs, blank=None, first_pixel=None, names=None, size=(SIDE, SIDE), sized=None, **metadata):
    """With `first_pixel`, it gives `outputs` only for that value in the first channel, and `blank` otherwise.

    `outputs` is a list, or a dict by name. The one named in `sized` is multiplied by `orig_target_sizes`.
    """
    if not isinstance(outputs, dict):
        outputs = {f"out{i}": output for i, output in enumerate(outputs)}
    tensors = {"corner": np.zeros((1, 4), np.int64), "wanted": np.float32([first_pixel or 0])}
    tensors["slack"] = np.float32([abs(first_pixel) * 0.05 if first_pixel else np.inf])
    inputs, kinds = {"images": (TensorProto.FLOAT, [1, 3, *size])}, {}
    nodes = [
        node("GatherND", ["images", "corner"], ["pixel"]),
        node("Sub", ["pixel", "wanted"], ["error"]),
        node("Abs", ["error"], ["distance"]),
        node("Less", ["distance", "slack"], ["right"]),
    ]
    for i, (name, output) in enumerate(outputs.items()):
        kind = np.dtype(np.int64 if output.dtype == np.int64 else np.float32)
        tensors |= {f"yes{i}": output.astype(kind), f"no{i}": (blank[i] if blank else output * 0).astype(kind)}
        nodes.append(node("Where", ["right", f"yes{i}", f"no{i}"], ["fractions" if name == sized else name]))
        kinds[name] = helper.np_dtype_to_tensor_dtype(kind), None
    if sized:
        inputs["orig_target_sizes"] = TensorProto.INT64, ["N", 2]
        nodes += [
            node("Concat", ["orig_target_sizes"] * 2, ["twice"], axis=1),
            node("Cast", ["twice"], ["scale"], to=TensorProto.FLOAT),
            node("Mul", ["fractions", "scale"], [sized]),
        ]
    if names:
        metadata["names"] = dict(enumerate(names))
    return write(path, nodes, inputs, kinds, tensors, **metadata)


def yolox(path, coco_class=2):
    out = np.zeros((1, CELLS, 85))
    out[0, 256 + 2 * 8 + 3, [0, 1, 2, 3, 4, 5 + coco_class]] = 0.5, 1, np.log(2), np.log(3), 0.95, 0.95
    return save(path, [out], first_pixel=RAW)


def yolov8(path, classes=80, coco_class=2, names=None, cells=CELLS, **options):
    out = np.zeros((1, 4 + classes, cells))
    out[0, [0, 1, 2, 3, 4 + coco_class], 7] = 56, 48, 32, 48, 0.9
    out[0, [0, 1, 2, 3, 4 + coco_class], 8] = 57, 48, 32, 48, 0.8  # for suppression to remove
    return save(path, [out], first_pixel=UNIT, names=names, **options)


def blind(path):
    return save(path, [np.zeros((1, CELLS, 85))])


def hanging(path, always=False):
    """It loops for years on a picture whose first pixel is not black, or `always`."""
    flags = [helper.make_tensor_value_info(name, TensorProto.BOOL, []) for name in ("go", "again")]
    sums = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("before", "after")]
    steps = [node("Identity", ["go"], ["again"]), node("Neg", ["before"], ["after"])]
    count = helper.make_tensor_value_info("count", TensorProto.INT64, [])
    body = helper.make_graph(steps, "body", [count, flags[0], sums[0]], [flags[1], sums[1]])
    nodes = [
        node("GatherND", ["images", "corner"], ["pixel"]),
        node("Add", ["pixel", "bias"], ["level"]),
        node("Cast", ["level"], ["lit"], to=TensorProto.BOOL),
        node("Loop", ["", "lit", "nothing"], ["out"], body=body),
    ]
    tensors = {"corner": np.zeros(4, np.int64), "nothing": np.zeros((1, CELLS, 85), np.float32)}
    tensors["bias"] = np.float32(always)
    inputs = {"images": (TensorProto.FLOAT, [1, 3, SIDE, SIDE])}
    return write(path, nodes, inputs, {"out": (TensorProto.FLOAT, None)}, tensors)


def convolutional(path, flat=(-1, -1, -1), flipped=False):
    """A YOLOX of one class that finds each white cell of 16 pixels. `flat` is each level's stated number of cells."""
    nodes, tensors = [node("Identity", ["images"], ["seen"])], {}
    if flipped:  # what a cell gives then depends on where the picture ends
        nodes = [node("Slice", ["images", "last", "first", "across", "last"], ["seen"])]
        tensors = {"last": [-1], "first": [-10_000], "across": [3]}
    for stride, cells in zip((8, 16, 32), flat, strict=True):
        weights = np.zeros((6, 3, stride, stride), np.float32)
        weights[[0, 1]], weights[[4, 5]] = 0.5 / 255 / weights[0].size, (stride == 16) / 255 / weights[0].size
        tensors |= {f"weights{stride}": weights, f"shape{stride}": [1, 6, cells]}
        nodes.append(node("Conv", ["seen", f"weights{stride}"], [f"level{stride}"], strides=[stride] * 2))
        nodes.append(node("Reshape", [f"level{stride}", f"shape{stride}"], [f"flat{stride}"]))
    nodes.append(node("Concat", ["flat8", "flat16", "flat32"], ["cells"], axis=2))
    nodes.append(node("Transpose", ["cells"], ["out"], perm=[0, 2, 1]))
    inputs = {"images": (TensorProto.FLOAT, [1, 3, SIDE, SIDE])}
    return write(path, nodes, inputs, {"out": (TensorProto.FLOAT, [1, CELLS, 6])}, tensors)
