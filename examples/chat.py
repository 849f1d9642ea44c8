"""Stream an answer from SmolLM2-135M-Instruct, with its tokens per second.

    python examples/chat.py "Why is the sky blue?" --weights int4

It needs the `frameworks` extra, and downloads the model from the Hugging Face Hub. The first run
compiles for about a minute, and later ones find the code in the disk cache.
"""

import argparse
import time

import torch
import transformers

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class TimedStreamer(transformers.TextStreamer):
    """It is given the prompt, and then each new token."""

    def __init__(self, tokenizer):
        super().__init__(tokenizer, skip_prompt=True, skip_special_tokens=True)
        self.times = []

    def put(self, tokens):
        self.times.append(time.perf_counter())
        super().put(tokens)


def load(weights):
    dtype = torch.bfloat16 if weights == "bf16" else torch.float32
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=dtype).eval()
    if weights.startswith("int"):
        from torchao.quantization import IntxWeightOnlyConfig, PerGroup, quantize_

        quantize_(model, IntxWeightOnlyConfig(getattr(torch, weights), PerGroup(32)))
    model.forward = torch.compile(model.forward, backend="hloom", options={"freeze": True})
    return model


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("question", nargs="?", default="What is the capital of France?")
    parser.add_argument("--weights", choices=["f32", "bf16", "int8", "int4"], default="f32")
    parser.add_argument("--tokens", type=int, default=200, help="the most to generate")
    given = parser.parse_args()

    tokenizer, model = transformers.AutoTokenizer.from_pretrained(MODEL), load(given.weights)
    messages = [{"role": "user", "content": given.question}]
    prompt = tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, return_tensors="pt"
    )
    # The prompt, the first step and all later steps are a graph each.
    model.generate(**prompt, min_new_tokens=3, max_new_tokens=3, do_sample=False)

    streamer = TimedStreamer(tokenizer)
    model.generate(**prompt, max_new_tokens=given.tokens, do_sample=False, streamer=streamer)
    start, first, *later = streamer.times
    print(f"prompt: {prompt['input_ids'].numel() / (first - start):.0f} tokens/s")
    if later:
        print(f"answer: {len(later) / (later[-1] - first):.0f} tokens/s")


if __name__ == "__main__":
    main()
