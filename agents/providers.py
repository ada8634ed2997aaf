from functools import cache

from pydantic_ai.models import Model, infer_model
from pydantic_ai.settings import ModelSettings


@cache
def language_model(name: str) -> Model:
    """One for the process: each new client would build its own SSL context and connections."""
    model = infer_model(name)
    # The SDKs would retry by themselves, and sleep for as long as a provider asks.
    if hasattr(client := getattr(model, "client", None), "max_retries"):
        client.max_retries = 0  # type: ignore[union-attr]
    return model


@cache
def settings_for(name: str) -> ModelSettings:
    settings = ModelSettings()
    # OpenAI's newer models take tools over Chat Completions only with reasoning off.
    profile = language_model(name).profile
    if name.startswith("openai-chat:") and profile.get(
        "openai_chat_function_tools_require_reasoning_off"
    ):
        settings["thinking"] = False
    return settings
