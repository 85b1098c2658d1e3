"""What the commands report in place of a traceback."""


class CheckpointError(Exception):
    """Its message names the cause, and is all that the user sees."""
