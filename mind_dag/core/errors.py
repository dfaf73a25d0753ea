"""The one exception that is meant for the user's eyes."""


class MindError(Exception):
    """Something the user can put right. The message names the file and the cause."""
