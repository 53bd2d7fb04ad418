"""What every `Background` says when it fails."""

from codework_protocol.errors import InputClosed, ProcessNotFound, TimedOut


def no_such_process(process_id: str) -> ProcessNotFound:
    return ProcessNotFound(f"There is no process {process_id!r}. `process.list` shows those of a sandbox.")


def input_closed() -> InputClosed:
    return InputClosed("The process takes no more input: it has ended, or its stdin was closed.")


def input_unread(seconds: float) -> TimedOut:
    return TimedOut(f"The process did not read its input within {seconds:g} s. It may have got a part of it.")
