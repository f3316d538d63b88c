"""Reading tool definitions from a file, for `scan --file`."""

import json
import re
from pathlib import Path

from hermes_desktop.model.encoding import UNDECODED, decode
from hermes_desktop.model.messages import Json, PanelError, say

_KEYS = ("name", "title", "description", "inputSchema", "outputSchema", "annotations")
# As the Python SDK dumps a tool. Leaving these out would pass a poisoned schema as clean.
_OTHER_SPELLINGS = {"input_schema": "inputSchema", "output_schema": "outputSchema"}


def read_tools(path: Path) -> list[Json]:
    # No code page: one stray byte would turn every hidden character into harmless letters.
    text = UNDECODED.sub("\ufffd", decode(path.read_bytes())[0])
    try:  # A whole `tools/list` result, or a list, is what people often have at hand.
        whole = json.loads(text)
        rows = whole.get("tools") if isinstance(whole, dict) and "name" not in whole else whole
        if isinstance(rows, list):
            return [_tool(row, path, number) for number, row in enumerate(rows, 1)]
    except (ValueError, RecursionError):
        pass
    lines = enumerate(re.split(r"\r\n?|\n", text), 1)
    return [_tool(_parsed(line), path, number) for number, line in lines if line.strip()]


def _parsed(line: str) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _tool(row: object, path: Path, number: int) -> Json:
    if not isinstance(row, dict) or not isinstance(row.get("name"), str):
        raise PanelError(
            say(
                "Line {number} of {path} is no tool definition",
                "Give one JSON object a line, with name, description and inputSchema.",
                number=number,
                path=path,
            )
        )
    respelled = {_OTHER_SPELLINGS.get(key, key): row[key] for key in row if row[key] is not None}
    return {key: respelled[key] for key in _KEYS if key in respelled}
