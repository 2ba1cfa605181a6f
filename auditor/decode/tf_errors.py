"""The text of TensorFlow's errors."""

import re

from auditor.core.text import quoted

_NOISE = re.compile(r"\{\{[^}]*\}\}|\[\[.*|\[Op:.*|Error in user-defined function.*?iterator: \S+:", re.S)


def without_graph(text: str, otherwise: str) -> str:
    """An error's message, quoted, without the graph's node names and stack."""
    if "Graph execution error" in text:
        text = next((part for part in reversed(re.split(r"\n\s*\n", text)) if "[[" in part), text)
    return quoted(_NOISE.sub("", text).rstrip(". \n") or otherwise)
