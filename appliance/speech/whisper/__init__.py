"""OpenAI's Whisper on our int8 engine, for the languages that Parakeet lacks and to tell languages by ear."""
