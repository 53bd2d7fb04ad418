"""Reads a prompt file on the host, however its editor saved it."""

import os
import stat

from codework_protocol.errors import InvalidParams, LimitExceeded

from ..config import decode_text


def read_prompt_file(path: str, limit: int) -> str:
    """Blocks."""
    if not os.path.isabs(path):
        raise InvalidParams(f"promptFile must be an absolute path on the host, not {path!r}.")
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise InvalidParams(f"The prompt file {path} is not a regular file.")
        if status.st_size > limit:
            raise LimitExceeded(f"The prompt file {path} is over {limit} bytes.", limit="requestBytes")
        with open(path, "rb") as file:
            text = decode_text(file.read())
    except UnicodeError as error:
        raise InvalidParams(f"The prompt file {path} is not UTF-8 ({error}). Save it as UTF-8.") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InvalidParams(f"Cannot read the prompt file {path}: {reason}.") from None
    if "\0" in text:
        raise InvalidParams(f"The prompt file {path} holds a NUL character. Save it as UTF-8 text.")
    if not text.strip():
        raise InvalidParams(f"The prompt file {path} is empty.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
