"""OpenAI's chat completions, and every server that speaks them."""

from pathlib import Path

import openai
from openai.resources.chat import AsyncCompletions
from openai.types.shared_params import ResponseFormatJSONSchema

from fairpatch.model.judge import Judge
from fairpatch.panels.providers import CUT_OFF, REFUSED, Reply, Request
from fairpatch.panels.providers.http import as_failures, client_options

_UNFINISHED = {"stop": None, "eos": None, "length": CUT_OFF, "content_filter": REFUSED}


async def send(judge: Judge, request: Request, folder: Path) -> Reply:
    shape: ResponseFormatJSONSchema = {
        "type": "json_schema",
        "json_schema": {"name": request.step, "schema": request.schema, "strict": True},
    }
    async with openai.AsyncOpenAI(**client_options(openai, judge)) as client:
        with as_failures(openai):
            completion = await AsyncCompletions(client).create(
                model=str(judge.model),
                messages=[
                    {"role": "system", "content": request.system},
                    {"role": "user", "content": request.prompt},
                ],
                response_format=shape if judge.structured else openai.omit,
                max_completion_tokens=judge.max_output_tokens,
            )
            choice, usage = completion.choices[0], completion.usage
            stop = choice.finish_reason
            return Reply(
                text=choice.message.content or "",
                unfinished=REFUSED
                if choice.message.refusal
                else _UNFINISHED.get(stop, f"the reply ended with {stop}"),
                input_tokens=usage.prompt_tokens if usage else None,
                output_tokens=usage.completion_tokens if usage else None,
            )
