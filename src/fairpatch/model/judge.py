"""A judge, as fairpatch.yaml names it."""

from typing import Literal

from pydantic import NonNegativeFloat

from .base import Many, Model


class Prices(Model):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat


class Judge(Model):
    name: str
    provider: Literal["openai", "anthropic", "command"]
    model: str | None = None
    family: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    command: Many[str] = []
    prices: Prices | None = None
    sees_held_out: bool = False
