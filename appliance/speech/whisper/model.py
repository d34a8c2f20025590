"""One of Whisper's sizes: its weights, its shape and its tokens."""

import functools
import json
from pathlib import Path

from tokenizers import Tokenizer

from appliance import hub

TRAINED_WINDOW_MS = 30_000
SHORTEST_WINDOW_MS = 5000  # with less, it cannot tell where the speech ends
LARGE_LAYERS, LARGE_WINDOW_MS = 32, 18_000  # the large encoders need more, or one excerpt in eight loops


class Model:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        generation = json.loads((folder / "generation_config.json").read_bytes())
        self.weights = hub.arrays(folder)
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.bands: int = config["num_mel_bins"]
        self.heads: int = config["encoder_attention_heads"]
        self.window_ms = LARGE_WINDOW_MS if config["encoder_layers"] >= LARGE_LAYERS else SHORTEST_WINDOW_MS
        self.most_tokens: int = config["max_target_positions"]
        # The layers and heads whose attention follows the sound as the text goes on.
        self.alignment_heads: list[list[int]] = generation["alignment_heads"]
        self.languages: dict[str, int] = {mark.strip("<|>"): id for mark, id in generation["lang_to_id"].items()}
        self.start: int = generation["decoder_start_token_id"]
        self.end: int = generation["eos_token_id"]  # the tokens of text come before it, and the marks after
        self.previous: int = generation["prev_sot_token_id"]
        self.transcribe: int = generation["task_to_id"]["transcribe"]
        self.no_speech: int = generation["no_timestamps_token_id"] - 1
        self.first_timestamp: int = generation["no_timestamps_token_id"] + 1
        self.symbols: list[int] = generation["suppress_tokens"]  # such as the brackets of "[music]"


@functools.cache
def load(name: str) -> Model:
    return Model(hub.prepared(name))
