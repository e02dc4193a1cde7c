"""A run stores every output of every system, as JSON Lines."""

import json
from collections.abc import Mapping

from planner.core.items import Items, Outputs


def encode_outputs(outputs: Mapping[str, Outputs], items: Items) -> bytes:
    lines = []
    for model, own in outputs.items():
        for row in sorted(own):
            for sample, output in enumerate(own[row]):
                place = {"model": model, "row": row, "id": items.ids[row], "sample": sample}
                lines.append(json.dumps(place | {"output": output}) + "\n")
    return "".join(lines).encode()


def decode_outputs(stored: bytes) -> dict[str, Outputs]:
    outputs: dict[str, Outputs] = {}
    for line in map(json.loads, stored.splitlines()):
        outputs.setdefault(line["model"], {}).setdefault(line["row"], []).append(line["output"])
    return outputs
