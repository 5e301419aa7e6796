"""The code that the job and the service share."""

VERB = "squared is"


def describe(number: int) -> str:
    return f"{number} {VERB} {number * number}"
