"""Whether a model finished its answer. Half of a reply or a tool call can still look whole."""

from pydantic_ai.messages import ModelResponse

# What OpenAI-compatible servers call an ordinary end, where pydantic-ai does not know the word.
ORDINARY = {"stop", "stop_sequence", "eos", "eos_token", "end_turn", "complete", "tool_use"}


class Unfinished(Exception):
    """Its text is Makegood's own, so it is safe to show to staff."""


class ContextFull(Unfinished):
    pass


def require_whole(response: ModelResponse, max_tokens: int | None) -> None:
    reason, usage = response.finish_reason, response.usage
    reported = (response.provider_details or {}).get("finish_reason")
    if reported == "model_context_window_exceeded":
        raise ContextFull("The answer was cut off by the model's context window.")
    if reason == "content_filter":
        raise Unfinished("The model refused, or the provider's filter stopped the answer.")
    used_every_token = max_tokens is not None and usage.output_tokens >= max_tokens
    if reason == "length" or (not reported and used_every_token):
        raise Unfinished("The answer was cut off at its length limit.")
    if reason is None:
        has_ended = str(reported).lower() in ORDINARY
    else:
        # pydantic-ai assumes "stop" where a server gives no reason. The usage comes last, so it
        # tells a whole answer from a stream that merely stopped.
        has_ended = reason != "error" and bool(reported or usage.input_tokens)
    if not has_ended or response.state != "complete":
        raise Unfinished("The answer broke off before its end.")
