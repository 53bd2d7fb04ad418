"""Reads a user's text files, however an editor saved them. Both ends do, so that they read them alike."""

import os
import stat

from .errors import InvalidParams, LimitExceeded


def decode_text(data: bytes, errors: str = "strict") -> str:
    """Windows editors save with a byte-order mark, and PowerShell as UTF-16."""
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors)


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
