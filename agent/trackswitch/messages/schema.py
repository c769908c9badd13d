"""The JSON Schema of the messages, from their types: `python -m trackswitch.messages.schema`."""

import json
from typing import Any, get_args

import msgspec

from trackswitch.messages import Message
from trackswitch.messages.status import Preview


def schema() -> dict[str, Any]:
    bodies, definitions = msgspec.json.schema_components([*get_args(Message), Preview])
    for definition in definitions.values():  # a default is the constructor's: every field is always sent
        definition["required"] = list(definition["properties"])
        for field in definition["properties"].values():
            field.pop("default", None)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "trackswitch message, version 1",
        "oneOf": list(bodies),
        "$defs": definitions,
    }


if __name__ == "__main__":
    print(json.dumps(schema(), indent=1))
