"""A tool for the built-in agent. Name this file in config.toml, in the daemon's home:

    [plugins]
    tools = ["/path/to/plugin_tool.py"]

Then try it with no model: codework tool call common_words path=README.md --sandbox-id ID
"""

import re
from collections import Counter
from typing import Annotated

from codework_server.plugin import ToolContext


async def common_words(
    context: ToolContext, path: str, most: Annotated[int, "How many words to list."] = 10
) -> dict[str, int]:
    """Count the most common words in a text file."""
    words = re.findall(r"\w+", (await context.read(path)).lower())
    return dict(Counter(words).most_common(most))
