"""Why a request is refused, in words that its sender can act on."""


class Refusal(Exception):
    status = 400


class Unauthorized(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    """Also the answer for what belongs to somebody else."""

    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Invalid(Refusal):
    status = 422


class Unavailable(Refusal):
    status = 503


class TooMany(Refusal):
    status = 429

    def __init__(self, cause: str, retry_after: int = 60) -> None:
        super().__init__(cause)
        self.retry_after = retry_after
