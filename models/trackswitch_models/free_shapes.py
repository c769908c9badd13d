"""Removing the sizes that an ONNX file declares, so that onnxruntime lets it try any."""

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory  # type: ignore[import-untyped]

_FIELDS = {
    "Model": [("graph", 7, "Graph")],
    "Graph": [("input", 11, "Value"), ("output", 12, "Value"), ("value_info", 13, "Value")],
    "Value": [("type", 2, "Type")],
    "Type": [("tensor_type", 1, "Tensor")],
    "Tensor": [("shape", 2, "Shape")],
    "Shape": [],
}
"""The name, number and type of each field of onnx.proto on the way to a shape. Protobuf carries the rest unread."""


def free_shapes(content: bytes) -> bytes:
    """The first input, the outputs and the values in between lose their shapes. Nodes and weights are untouched."""
    schema = descriptor_pb2.FileDescriptorProto(name="shapes.proto")
    for message, fields in _FIELDS.items():
        described = schema.message_type.add(name=message)
        label = "LABEL_REPEATED" if message == "Graph" else "LABEL_OPTIONAL"
        for name, number, kind in fields:
            described.field.add(name=name, number=number, type="TYPE_MESSAGE", type_name=f".{kind}", label=label)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    model = message_factory.GetMessageClass(pool.FindMessageTypeByName("Model")).FromString(content)
    for value in (model.graph.input[0], *model.graph.output, *model.graph.value_info):
        value.type.tensor_type.ClearField("shape")
    return model.SerializeToString()
