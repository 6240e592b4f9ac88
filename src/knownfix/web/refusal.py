"""A request that the site turns down."""

from knownfix.exceptions import InputError


class RefusedRequestError(InputError):
    """Bad input that has an HTTP status of its own."""

    def __init__(self, status: int, sentence: str) -> None:
        super().__init__(sentence)
        self.status = status


def status_of(problem: InputError) -> int:
    return problem.status if isinstance(problem, RefusedRequestError) else 400
