"""Which files are generated."""

import json
from pathlib import Path

from . import blocking, client, openrpc, reference, typescript


def generated_files(root: Path) -> dict[Path, str]:
    """What each should hold, in the checkout at `root`."""
    package = root / "client" / "codework_client"
    methods = client.source()
    return {
        root / "protocol" / "openrpc.json": json.dumps(openrpc.document(), indent=2) + "\n",
        root / "docs" / "methods.md": reference.page(),
        package / "generated_methods.py": methods,
        package / "generated_blocking.py": blocking.source(package, methods),
        **{root / "client/typescript/src" / name: text for name, text in typescript.sources().items()},
    }
